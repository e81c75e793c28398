"""Reads a plan, and checks all of it before any of it runs."""

import hashlib
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from dea.api import DeaError
from dea.plans import documents, expectations, paths
from dea.plans.caller import Caller
from dea.settings import inherited_environment
from dea.source.texts import read_text
from dea.wire.masks import mask

MAX_STEPS = 500
SHAPE = 'A plan is {"version":1,"steps":[{"call":TOOL,"with":{...},"expect":{PATH:VALUE}}]}'

ANY_VALUE = "1"
"""Stands for a reference while a plan is checked, as an argument of any type takes it."""
_MESSAGES = {"model_type": "should be a map", "dict_type": "should be a map", "missing": "is missing"}


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)


class Step(_Strict):
    call: str
    name: str | None = None
    arguments: dict[str, Any] = Field({}, alias="with")
    expect: dict[str, Any] = {}


class Script(_Strict):
    """What the file says."""

    version: Literal[1, "1"] = 1
    name: str | None = None
    description: str | None = None
    root: str = "."
    timeout: float = Field(300, gt=0, le=86_400)
    fresh: bool | None = None
    forbid_global_input: bool = False
    prove_input: bool = False
    secrets: list[str] = []
    steps: list[Step] = Field(min_length=1, max_length=MAX_STEPS)
    cleanup: list[Step] = Field([], max_length=MAX_STEPS)

    def numbered(self) -> Iterator[tuple[str, int, Step]]:
        yield from (("step", number, step) for number, step in enumerate(self.steps, 1))
        yield from (("cleanup", number, step) for number, step in enumerate(self.cleanup, 1))


@dataclass(frozen=True)
class Plan:
    script: Script
    name: str
    file: Path | None
    root: Path
    sha256: str
    """Of its text, in UTF-8 with line feeds."""
    secrets: Mapping[str, str]


def load(
    source: str,
    folder: Path,
    caller: Callable[[Path], Caller],
    exported: Mapping[Path | None, Mapping[str, str]] | None = None,
) -> Plan:
    """`source` is a path from `folder`, or the plan itself. The error's details are all further faults.

    `exported` has the secrets of the plans that this server wrote, so that those run without them in its environment.
    """
    source = source.removeprefix("\ufeff")
    file: Path | None = Path(os.path.abspath(folder / os.path.expanduser(source)))
    if not os.path.exists(str(file)) and (source.lstrip().startswith(("{", "[")) or "\n" in source.strip()):
        file = None
    text = _read(file, source, folder) if file else source
    is_json = file.suffix.lower() == ".json" if file else text.lstrip().startswith(("{", "["))
    try:
        script = Script.model_validate(_without_nulls(documents.parse(text, is_json=is_json)))
    except documents.DocumentError as error:
        raise _invalid([f"The plan cannot be read: {error}"]) from None
    except ValidationError as error:
        # An unknown field comes first: it is mostly the misspelling of one that is missing.
        found = sorted(error.errors(), key=lambda it: it["type"] != "extra_forbidden")
        raise _invalid([_describe(it["loc"], it["type"], it["msg"]) for it in found]) from None
    base = file.parent if file else folder
    if not os.path.isdir(base / script.root):
        raise _invalid([f"root: {script.root} is not a folder, from {base}"])
    root = (base / script.root).resolve()
    environment = {**inherited_environment.get(), **(exported or {}).get(file, {})}
    if unset := [
        f"secrets: {name} is not set in the environment" for name in script.secrets if name not in environment
    ]:
        raise _invalid(unset, "Nothing has run. Set it, and run the plan again")
    secrets = {name: environment[name] for name in script.secrets}
    mask().learn([f"secret={value}" for value in secrets.values()])
    if faults := list(_faults(script, caller(root), secrets)):
        raise _invalid(faults, "Nothing has run. Correct the plan")
    name = script.name or (file.stem.removesuffix(".plan") if file else "plan")
    return Plan(script, name, file, root, hashlib.sha256(text.encode(errors="replace")).hexdigest(), secrets)


def _read(file: Path, source: str, folder: Path) -> str:
    if not os.path.isfile(file):
        raise DeaError("not_found", f"No plan file {source}", f"Relative paths start at {folder}")
    if (text := read_text(file)) is None:
        raise _invalid([f"{source} is binary, or cannot be read"])
    return text


def _invalid(faults: list[str], hint: str = SHAPE) -> DeaError:
    return DeaError("bad_argument", faults[0], hint, faults[1:])


def _without_nulls(data: Any) -> Any:
    """`with:` and nothing after it is no arguments. A key that starts with `x-` only holds YAML's anchors."""
    if not isinstance(data, dict):
        return data
    kept = {key: value for key, value in data.items() if value is not None and not key.startswith("x-")}
    for key in ("steps", "cleanup"):
        if isinstance(kept.get(key), list):
            kept[key] = [_without_nulls(step) for step in kept[key]]
    return kept


def _describe(place: tuple[int | str, ...], kind: str, message: str) -> str:
    in_step = len(place) > 1 and isinstance(place[1], int)
    where = [f"{str(place[0]).removesuffix('s')} {int(place[1]) + 1}", *place[2:]] if in_step else list(place)
    if kind == "extra_forbidden":
        known = [field.alias or name for name, field in (Step if in_step else Script).model_fields.items()]
        near = get_close_matches(str(place[-1])[:64], known, n=1)
        message = f"is no field: did you mean {near[0]}?" if near else f"is no field: there are {', '.join(known)}"
    elif place == ("version",):
        message = "this dea reads version 1"
    return f"{', '.join(map(str, where)) or 'The plan'}: {_MESSAGES.get(kind, message)}"


def _faults(script: Script, caller: Caller, secrets: Mapping[str, str]) -> Iterator[str]:
    names: set[str] = set()
    for part, number, step in script.numbered():
        yield from (f"{part} {number}, {fault}" for fault in _step_faults(step, names, caller, secrets))
        if step.name in names:
            yield f"{part} {number}, name: an earlier step is also called {step.name}"
        names.update(filter(None, [step.name]))


def _step_faults(step: Step, names: set[str], caller: Caller, secrets: Mapping[str, str]) -> Iterator[str]:
    unknown = []

    def placeholder(name: str, path: str) -> str:
        if name not in names:
            unknown.append(name)
        return ANY_VALUE

    expect = {}
    try:
        arguments, expect = paths.substitute([step.arguments, step.expect], placeholder, secrets)
        yield from (f"${{{name}…}}: no earlier step has that name" for name in unknown)
        if why := caller.traits(step.call).not_in_plans:
            yield f"call: {why}"
            return
        caller.check(step.call, arguments)
    except DeaError as error:
        yield f"{'call' if error.code == 'not_found' else 'with'}: {error.message}. {error.hint}"
    for path, expected in expect.items():
        if fault := _expectation_fault(path, expected):
            yield f"expect {path}: {fault}"


def _expectation_fault(path: str, expected: Any) -> str | None:
    field = paths.field_of(path)
    if not field.isidentifier():
        return "a path starts with a field of the reply, as vars.total does"
    if expected is None:
        return 'it has no value: write {"absent":true}, or "null" in quotes'
    if field in ("out", "err") and expectations.is_test(expected) and expected.keys() & {"lacks", "not"}:
        return "it holds only the newest output: forbid text in the text of a state_output step"
    return expectations.fault(expected)
