"""Runs an expression from a stop with the debugger on, so that a call in it can be stepped through."""

from __future__ import annotations

import ast
import math
import sys
from _thread import allocate_lock, get_ident
from types import CoroutineType
from typing import Any, Callable

from ....messages import StopInfo
from ...inside import evaluation, exceptions
from ...inside.isolation import real_sys
from ...inside.jobs import Deadline, Job, own_threads
from ...inside.snapshots import preview
from .steps import Step
from .tracer import Tracer


def parse(expression: str) -> tuple[ast.Module, bool]:
    """Also says whether a coroutine that it gives is to be run: one that it awaits, or has just made."""
    tree = evaluation.parse(expression)
    last = tree.body[-1] if tree.body else None
    if not isinstance(last, ast.Expr):
        return tree, False
    if isinstance(last.value, ast.Await):
        last.value = last.value.value
        return tree, True
    return tree, isinstance(last.value, ast.Call)


def enter(tracer: Tracer, ident: int | None, work: Callable[[], Any], *, awaits: bool) -> None:
    """Returns once the work has begun: in the thread `ident` if that is free, else in a new one.

    The other threads stay stopped. When it ends, the stop that it came from is announced again.
    """
    threads, (origin, stopped_thread) = tracer.threads, tracer.announced
    begun = allocate_lock()
    begun.acquire()

    def traced() -> Any:
        if sys.version_info < (3, 12):  # a new thread has no trace function, and 3.11 does not look for the old one
            real_sys.settrace(real_sys.gettrace())
        with tracer.unrecorded():
            value = work()
            return evaluation.finish(value) if awaits and type(value) is CoroutineType else value

    def run() -> None:
        is_new_thread = get_ident() in own_threads
        own_threads.discard(get_ident())
        outer, was_in_event = threads.leave_stop(), tracer.in_event & {get_ident()}
        tracer.in_event -= was_in_event
        step = tracer.step = Step("over", None, get_ident())
        tracer.update_running_calls()
        begun.release()
        try:
            outcome = sys.call_tracing(traced, ())
        except BaseException as error:  # noqa: BLE001 - even SystemExit ends only the call
            threads.return_to_stop(outer, is_new_thread)
            where = exceptions.origin(error).strip()
            end = StopInfo("step", exception=exceptions.describe(error), message=where and f"raised {where}")
        else:
            threads.return_to_stop(outer, is_new_thread)
            end = StopInfo("step", returned=preview(outcome))
            del outcome
        tracer.in_event |= was_in_event
        if tracer.step is step:
            end = end._replace(message="The expression called none of your code")
        tracer.step = None
        tracer.update_running_calls()
        tracer.announce(end._replace(back_to=origin.back_to or origin.reason), stopped_thread)

    threads.submit(ident, Job(run, Deadline(math.inf)))
    begun.acquire()
