"""Says what each backend can do, by itself or with dea's help, and refuses the rest."""

import sys

from dea.api import Backend, DeaError, Feature, Option

_EMULATED = (
    *("deltas", "hit_counts", "once", "run_to", "step_count", "step_target", "eval_while_running"),
    *("watch", "until", "capture", "stats", "sample"),
)
_INTERNAL = (Feature.ACTIVATIONS, Feature.PROCEED, Feature.TRACK)
_OPTIONS = {
    Feature.TTY: Option("Run on a terminal; stderr then joins stdout"),
    Feature.VIA: Option("Run the command through this one, such as docker exec -i web", flag=False),
    Feature.SOURCE_MAP: Option("THEIRS=OURS: where a source folder is here", flag=False),
}


def require(backend: Backend, feature: Feature) -> None:
    if feature not in _of(backend):
        message = f"The {backend.name} backend does not support {feature.replace('_', ' ')}"
        raise DeaError("unsupported", message, "session_capabilities lists what it does")


def capabilities(backend: Backend) -> dict[str, list[str]]:
    native = [feature.value for feature in Feature if feature in _of(backend) and feature not in _INTERNAL]
    emulated = [*_EMULATED, *["call_capture"] * (Feature.FUNCTION_BREAKPOINTS in backend.features)]
    return {"native": native, "emulated": [name for name in emulated if name not in native]}


def options(backend: Backend) -> dict[str, Option]:
    return {**{key.value: option for key, option in _OPTIONS.items() if key in _of(backend)}, **backend.options}


def _of(backend: Backend) -> set[Feature]:
    """On Windows, dea has no terminal to give, and no shell for a command."""
    return set(backend.features) - ({Feature.TTY, Feature.COMMAND, Feature.VIA} if sys.platform == "win32" else set())
