"""Answers `trace_why`."""

from collections.abc import Callable
from dataclasses import dataclass

from dea.api import DeaError
from dea.api import Value as Shown
from dea.recording.calls import Call
from dea.recording.moments import Moment
from dea.recording.naming import find_call
from dea.recording.ranking import ranked
from dea.recording.reloads import before_reloads
from dea.recording.run import Recording, Run
from dea.recording.slicing import Entry, Goal, Slicer
from dea.recording.subjects import Place, Search, Subject, Subjects
from dea.recording.wording import Wording
from dea.wire.masks import mask
from dea.wire.reply import Entries, Lazy, Reply

MAX_ENTRIES = 100


@dataclass(frozen=True)
class Question:
    """It has at most one of `value`, `expr`, `output` and `line`."""

    value: str | None = None
    expr: str | None = None
    output: Search | None = None
    line: tuple[str, int] | None = None
    call: str | None = None
    expected: str | None = None
    stop: Place | None = None


def why(recording: Recording, question: Question) -> Reply:
    if question.line:
        return _why_line(recording, question, *question.line)
    if question.value is not None or question.output or not (question.stop or question.call or question.expr):
        run, subject = _in_any_run(recording, question)
        return _answer(recording, run, subject.goals).add(total=subject.places if subject.places > 1 else None)
    run, goals = (
        _at_call(recording, question)
        if question.call or not question.stop
        else _at_stop(recording, question, question.stop)
    )
    return _answer(recording, run, goals, asked=not question.call and not question.expr)


def _answer(recording: Recording, run: Run, goals: list[Goal], *, first: str = "", asked: bool = False) -> Reply:
    """With `asked`, the goals are operands of a statement that the reply shows already."""
    slicer, wording = Slicer(run.flow, run.branches), Wording(recording, run)
    entries = ranked(slicer.slice(goals), run.flow)
    own = {it.moment.node.statement for it in goals if asked and it.role == "made"}
    listed = [
        it for it in entries if it.moment.node.line and (it.moment.node.statement not in own or it.note)
    ] or entries
    for text, name in slicer.named.items():
        mask().value(name, Shown(repr(text), "str"))  # which learns a credential

    def worded(entry: Entry | str) -> str:
        if isinstance(entry, str):
            return entry
        count = f" ×{entry.count}{'+' * entry.capped}" if entry.count > 1 else ""
        return wording.entry(
            entry.moment, note=entry.note, count=count, sure=entry.sure, brief=entry.count > 3 and entry.role == "made"
        )

    return Reply.of(why=Entries(Lazy([*filter(None, [first]), *listed[:MAX_ENTRIES]], worded)))


def _in_any_run(recording: Recording, question: Question) -> tuple[Run, Subject]:
    """Takes the stopped process's subject, or else the latest of any."""
    find: Callable[[Subjects], Subject | None]
    if (value := question.value) is not None:
        find = lambda it: it.value(value, question.expected, exited=not question.stop)  # noqa: E731
        missing = DeaError(
            "not_found",
            f"No recorded value or output is {value}",
            "Give it as it was printed, or use trace_why(output=REGEX)",
        )
    else:
        find = lambda it: it.output(question.output or _last_line, question.expected, lines=True)  # noqa: E731
        what = "matches" if question.output else "came from recorded code"
        missing = DeaError(
            "not_found", f"No output {what}", "state_output shows the output; value=TEXT searches values too"
        )
    runs = [_run_at(recording, question.stop)] if question.stop else []
    if runs and (subject := find(Subjects(runs[0]))):
        return runs[0], subject
    found = [
        (run, it) for run in recording.runs if run not in runs and run.events.count and (it := find(Subjects(run)))
    ]
    if not found:
        raise missing
    return max(found, key=lambda it: it[0].flow.calls.clock(it[1].position))


def _last_line(text: str) -> tuple[int, int] | None:
    end = len(text.rstrip())
    return (text.rfind("\n", 0, end) + 1, end) if end else None


def _run_at(recording: Recording, stop: Place) -> Run:
    return next((it for it in reversed(recording.runs) if it.events.pid == stop.pid), recording.runs[-1])


def _at_stop(recording: Recording, question: Question, stop: Place) -> tuple[Run, list[Goal]]:
    subjects = Subjects(run := _run_at(recording, stop))
    if not (found := subjects.stopped_call(stop)):
        where = f"{recording.name_file(stop.file)}:{stop.line}"
        raise DeaError(
            "not_found",
            f"The code at {where} is not recorded",
            "Pass value or call; for a package, the option include=NAME",
        )
    call, statement, at = found
    if not question.expr:
        return run, subjects.stopped_line(call, statement, at, question.expected, failed=stop.failed)
    return run, _of_expression(run, subjects.expression(question.expr, call, statement.scope, at), question.expected)


def _at_call(recording: Recording, question: Question) -> tuple[Run, list[Goal]]:
    """Is about a call as it ended; or without one, after the exit, about the first module."""
    if question.call:
        run, call = find_call(recording, question.call)
    else:
        run = recording.runs[0]
        call = run.flow.calls.outermost()
    scope, end, moments = (
        call.scope or run.events.units[0].scopes[0],
        min(call.end + 1, run.events.count),
        run.flow.moments,
    )
    if question.expr:
        return run, _of_expression(run, Subjects(run).expression(question.expr, call, scope, end), question.expected)
    if raised := moments.raised(call):
        return run, [Goal(raised, role="chose")]
    if not (result := moments.ending(call)):
        raise DeaError("wrong_state", f"{question.call} has not returned", "Pass expr for one of its variables")
    return run, [Goal(result, Subjects(run).focus(run.flow.value(result), question.expected, result.at), end)]


def _of_expression(run: Run, moment: Moment, expected: str | None) -> list[Goal]:
    link, value = run.flow.link(moment), run.flow.value(moment)
    if link and not (link.source or link.via) and moment.node.op == "variable":
        raise DeaError(
            "not_found", f"No recorded statement has set {moment.node.text}", "state_inspect lists the variables"
        )
    is_current = value and not (value.is_mutable and run.flow.histories.of(value).between(-1, moment.at))
    return [Goal(moment, Subjects(run).focus(value if is_current else None, expected, moment.at), moment.at)]


def _why_line(recording: Recording, question: Question, file: str, line: int) -> Reply:
    within: Call | None = None
    runs = recording.runs[::-1]
    if question.call:
        run, within = find_call(recording, question.call)
        runs = [run]
    answers = []
    for run in runs:
        subjects = Subjects(run)
        if (unit := subjects.unit(file)) and (statement := unit.statement_at(line)):
            editions = (statement, *before_reloads(run.events.units, statement))
            answers += [(run, it, *subjects.line(it, within)) for it in editions]
    where = f"{recording.name_file(file)}:{line}"
    if not answers:
        is_loaded = any(Subjects(it).unit(file) for it in runs)
        message = (
            f"{where} has no statement"
            if is_loaded
            else f"{recording.name_file(file)} was never imported, or is not recorded"
        )
        raise DeaError("not_found", message, "Give a line of code that the program has loaded")
    run, statement, ran, goals = max(answers, key=lambda it: (it[2], bool(it[3])))
    reply = _answer(recording, run, goals)
    if not reply.fields["why"].size:
        scope = statement.scope
        cause = (
            "no test stands before it"
            if ran
            else f"{scope.name} was not called"
            if scope.has_calls and not run.events.total(scope.enter)
            else "the program did not come so far"
        )
        reply = _answer(recording, run, [], first=f"{where} {'ran' if ran else 'never ran'}: {cause}")
    return Reply.of(ran=ran, **reply.fields)
