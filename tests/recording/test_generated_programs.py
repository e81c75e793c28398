"""Holds `trace_why` against a slow and plain slicer, on generated programs."""

from harness.answers import lines
from harness.slicing import Generator, Slicer, source
from harness.soak import FULL


def test_why_names_the_lines_that_the_reference_slicer_does(shared, record):
    programs = [Generator(seed).program() for seed in range(1000 if FULL else 60)]
    text = source(programs)
    assert record(text, timeout=100).get("exit_code") == 0
    results, sizes = shared.output().split(), []
    for seed, program in enumerate(programs):
        expected = Slicer(program, {}).run(program[f"case_{seed}"].body)
        entries = shared.whole(shared.trace_why(call=f"case_{seed}#1"))["why"]
        assert str(expected.data) == results[seed]
        assert set(lines(entries)) == expected.lines, (
            seed,
            [text.splitlines()[it - 1] for it in set(lines(entries)) ^ expected.lines],
            entries,
        )
        assert not [it for it in entries if it.endswith("?")]
        sizes.append(len(expected.lines))
    assert max(sizes) > 15
