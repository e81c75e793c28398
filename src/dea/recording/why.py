"""Answers `trace_why`."""

from dataclasses import dataclass

from dea.api import DeaError
from dea.recording.answer import entries
from dea.recording.naming import find_call
from dea.recording.run import Recording, Run
from dea.recording.slicing.goals import Goal
from dea.recording.subjects import Place, Subject, stop, value
from dea.recording.subjects.line import Line
from dea.recording.subjects.output import Finder, Output, last_line
from dea.recording.subjects.reloads import before_reloads
from dea.recording.wording import NOTES
from dea.wire.reply import Entries, Reply, Words

_UNSET = {
    "absent": "is not there, and nothing has removed it",
    "unseen": f"was {NOTES['unseen']}",
    "dropped": f"was {NOTES['dropped']}",
}


@dataclass(frozen=True)
class Question:
    """It has at most one of `value`, `expr`, `output` and `line`."""

    value: str | None = None
    expr: str | None = None
    output: Finder | None = None
    line: tuple[str, int] | None = None
    call: str | None = None
    expected: str | None = None
    stop: Place | None = None


def why(recording: Recording, question: Question) -> Reply:
    if question.line:
        return _of_line(recording, question, *question.line)
    if question.value is not None or question.output or not (question.stop or question.call or question.expr):
        run, subject = find_subject(recording, question)
        return Reply.of(why=entries(recording, run, subject), total=subject.places if subject.places > 1 else None)
    if question.stop and not question.call:
        return _at_stop(recording, question, question.stop)
    return _of_call(recording, question)


def find_subject(recording: Recording, question: Question) -> tuple[Run, Subject]:
    """Takes the value or the output of the process that is stopped, or else the latest of any."""

    def find(run: Run) -> Subject | None:
        if question.value is not None:
            return value.subject(run.flow, question.value, question.expected, has_exited=not question.stop)
        return Output(run.flow).subject(question.output or last_line, question.expected, lines=True)

    stopped = _run_at(recording, question.stop) if question.stop else None
    if stopped and (subject := find(stopped)):
        return stopped, subject
    if found := [(run, it) for run in recording.runs if run is not stopped and run.events.count and (it := find(run))]:
        return max(found, key=lambda it: it[0].flow.calls.clock(it[1].position))
    if question.value is not None:
        raise DeaError("not_found", f"No recorded value or output is {question.value}", "Give it as it was printed")
    if not question.output and (last := _last_statement(recording.runs[0])):
        return recording.runs[0], last
    message = "No output matches" if question.output else "The recorded code has printed nothing"
    raise DeaError("not_found", message, "state_output shows the output; value=TEXT searches the values too")


def _last_statement(run: Run) -> Subject | None:
    """Is about how a program has ended that printed nothing, such as `sys.exit(main())`."""
    call = run.flow.calls.outermost()
    if not run.events.count or (position := call.previous(run.events.count)) < 0:
        return None
    last = run.flow.moments.at(position)
    return Subject([Goal(last, role="chose" if last.node.op in ("raised", "done") else "made")], position)


def _run_at(recording: Recording, place: Place) -> Run:
    return next((it for it in reversed(recording.runs) if it.events.pid == place.pid), recording.runs[-1])


def _at_stop(recording: Recording, question: Question, place: Place) -> Reply:
    run = _run_at(recording, place)
    if not (found := stop.find(run.flow, place)):
        hint = "Pass value or call. The option include=PACKAGE records an installed package"
        raise DeaError("not_found", f"The code at {recording.name_file(place.file)}:{place.line} is not recorded", hint)
    call, statement, at, _ = found
    if question.expr:
        subject = stop.of_expression(run.flow, question.expr, call, statement.scope, at, question.expected)
        return _answer(recording, run, subject)
    subject = stop.of_statement(run.flow, run.branches, found, question.expected)
    return Reply.of(why=entries(recording, run, subject, statement))


def _answer(recording: Recording, run: Run, subject: Subject) -> Reply:
    """An `expr` has no line in the answer, so a message says if no recorded statement has set it."""
    asked = subject.goals[0].moment
    link = None if asked.node.line else run.flow.link(asked)
    fate = _UNSET.get(link.note) if link and not link.via else None
    message = Words(f"{asked.node.text} {fate}") if fate else None
    return Reply.of(message=message, why=entries(recording, run, subject))


def _of_call(recording: Recording, question: Question) -> Reply:
    """Is about a call as it ended; or after the exit with no call, about the first module."""
    run, call = (
        find_call(recording, question.call)
        if question.call
        else (recording.runs[0], recording.runs[0].flow.calls.outermost())
    )
    flow, end = run.flow, min(call.end + 1, run.events.count)
    if question.expr:
        subject = stop.of_expression(
            flow, question.expr, call, call.scope or run.events.units[0].scopes[0], end, question.expected
        )
    elif raised := flow.moments.raised(call):
        subject = Subject([Goal(raised, role="chose")])
    elif result := flow.moments.ending(call):
        subject = value.of_moment(flow, result, question.expected, end)
    else:
        raise DeaError("wrong_state", f"{question.call} has not returned", "Pass expr for one of its variables")
    return _answer(recording, run, subject)


def _of_line(recording: Recording, question: Question, file: str, number: int) -> Reply:
    places = [find_call(recording, question.call)] if question.call else [(it, None) for it in recording.runs[::-1]]
    units = [(run, within, unit) for run, within in places if (unit := run.events.unit_at(file))]
    statements = [(run, within, it) for run, within, unit in units if (it := unit.statement_at(number))]
    lines = [
        (run, Line(run.flow, it, within))
        for run, within, statement in statements
        for it in (statement, *before_reloads(run.events.units, statement))
    ]
    name = recording.name_file(file)
    if not lines:
        message = f"{name}:{number} has no statement" if units else f"{name} was never imported, or is not recorded"
        raise DeaError("not_found", message, "Give a line of code that the program has loaded")
    run, line = max(lines, key=lambda it: (it[1].ran, bool(it[1].goals())))
    found = entries(recording, run, Subject(line.goals()))
    return Reply.of(ran=line.ran, why=found if found.size else Entries([f"{name}:{number} {line.cause()}"]))
