"""Binds the scenarios to backends, as a test class that pytest collects."""

from collections.abc import Callable, Iterator
from functools import partial

import pytest

from dea.testing.client import Dea, serve
from dea.testing.scenarios import (
    breakpoints,
    captures,
    commands,
    console,
    cost,
    exactness,
    faults,
    kills,
    lifetime,
    questions,
    recording,
    stepping,
    values,
    waiting,
)
from dea.testing.subject import Load, Needs, Subject

_AT_A_STOP = (breakpoints, stepping, values, exactness, questions, captures)
_WHOLE_RUN = (console, waiting, lifetime, commands, kills, faults, recording, cost)
SCENARIOS: dict[str, Callable[..., None]] = {
    name: scenario
    for module in (*_AT_A_STOP, *_WHOLE_RUN)
    for name, scenario in vars(module).items()
    if name.startswith("test_")
}


def conformance(*subjects: Subject) -> type:
    """Every scenario, for each subject. Give the result a name that begins with `Test`."""
    for subject in subjects:
        if unknown := subject.lacks.keys() - SCENARIOS.keys():
            raise ValueError(f"{subject.id} lacks {min(unknown)}, which is no scenario")

    class Fixtures:
        @pytest.fixture(scope="class", params=subjects, ids=[subject.id for subject in subjects])
        @staticmethod
        def subject(request: pytest.FixtureRequest) -> Subject:
            chosen: Subject = request.param
            chosen.require()
            return chosen

        @pytest.fixture(scope="class")
        @staticmethod
        def server(subject: Subject, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Dea]:
            with serve(tmp_path_factory.mktemp(subject.id).resolve()) as dea:
                yield dea

        @pytest.fixture(autouse=True)
        def dea(self, server: Dea, subject: Subject, request: pytest.FixtureRequest) -> Iterator[Dea]:
            if reason := subject.lacks.get(request.node.originalname):
                pytest.skip(reason)
            yield server
            server.end_sessions()

        @pytest.fixture
        def load(self, dea: Dea, subject: Subject) -> Load:
            return partial(subject.program, dea.project)

        @pytest.fixture
        def needs(self, dea: Dea) -> Needs:
            return partial(_skip_without, dea)

    scenarios = {name: staticmethod(scenario) for name, scenario in SCENARIOS.items()}
    return type("Conformance", (Fixtures,), {"subjects": subjects, **scenarios})


def _skip_without(dea: Dea, feature: str) -> None:
    """Skips the rest of a scenario if the current session's backend does not claim a feature."""
    claimed = dea.whole(dea.session_capabilities())["capabilities"]
    if feature not in claimed["native"] + claimed["emulated"]:
        pytest.skip(f"no {feature}")
