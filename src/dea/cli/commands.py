"""Parses the commands that are no tools. Each imports what it needs only when it runs, so that `serve` starts fast."""

import argparse
import asyncio
import contextlib
import gc
import io
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from dea import __version__
from dea.api import DeaError
from dea.settings import settings
from dea.source import roots
from dea.source.folders import nearest_root
from dea.tools.sets import ToolSet
from dea.wire.tokens import DEFAULT_BUDGET, MIN_BUDGET

CLIENTS = "claude-code, claude-desktop, cursor, vscode, codex, antigravity, windsurf, gemini"


def run(argv: Sequence[str]) -> int:
    if sys.platform == "win32" and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # a pipe gets the local code page, which lacks most of what is printed
    parser = _parser()
    if list(argv) in ([], ["help"], ["-h"], ["--help"]):
        from dea.shell.wording import overview

        print(parser.format_help(), overview(), sep="\n")
        return 0 if argv else 2
    arguments = parser.parse_args(argv)
    try:
        settings()
        status: int = arguments.run(arguments)
    except argparse.ArgumentTypeError as error:
        parser.error(str(error))
    except DeaError as error:
        print(f"dea: {error.message.rstrip('.')}. {error.hint}", *error.details, sep="\n", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return status


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="dea", description="The debugger for coding agents.")
    parser.add_argument("--version", action="version", version=f"dea {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    serve = commands.add_parser("serve", help="serve MCP over stdio")
    root = serve.add_mutually_exclusive_group()
    root.add_argument("--project", type=_folder, metavar="DIR", help="the project root")
    root.add_argument("--project-from-cwd", action="store_true", help="find the root upward from here")
    serve.add_argument(
        "--tools", type=_tool_sets, default=list(ToolSet), metavar="SETS", help="comma-separated (default: all)"
    )
    serve.add_argument(
        "--budget",
        type=_budget,
        default=DEFAULT_BUDGET,
        metavar="N",
        help="tokens a reply (default: %(default)s)",
    )
    serve.add_argument(
        "--log", type=Path, metavar="FILE", help="record calls and replies; with DEA_MASK=off, debugger traffic too"
    )
    serve.set_defaults(run=_serve)

    doctor = commands.add_parser("doctor", help="check each backend, this machine and its clients")
    doctor.add_argument("backends", nargs="*", metavar="BACKEND", help="check only these, and fail unless they work")
    doctor.add_argument("--probe", action="store_true", help="also debug a tiny program with each")
    form = doctor.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print JSON")
    form.add_argument("--report", action="store_true", help="print what a bug report needs, with nothing private")
    doctor.set_defaults(run=_doctor)

    demo = commands.add_parser("demo", help="find an off-by-one through a real server")
    demo.add_argument("--backend", default="pdb", metavar="NAME", help="default: %(default)s")
    demo.set_defaults(run=_demo)

    check = commands.add_parser("check", help="run plans: exit 0 if they pass, 1 if one fails, 2 if one is invalid")
    check.add_argument("plans", nargs="+", metavar="PLAN", help="a JSON or YAML file")
    check.add_argument("--junit", type=Path, metavar="FILE", help="also write the results as JUnit XML")
    check.add_argument("--evidence", type=Path, metavar="DIR", help="default: .dea/runs in the project root")
    check.set_defaults(run=_check)

    setup = commands.add_parser("setup", help="connect an MCP client, or install the skill or a debugger")
    what = setup.add_mutually_exclusive_group()
    what.add_argument("backend", nargs="?", metavar="BACKEND", help="install its debugger, such as netcoredbg")
    what.add_argument("--client", metavar="NAME", help=f"print the configuration for one of: {CLIENTS}")
    setup.add_argument("--skill", action="store_true", help="print the skill, in place of a configuration")
    setup.add_argument("--write", action="store_true", help="put it where the client looks")
    setup.add_argument("--project", action="store_true", help="the skill is for this project, not for the user")
    setup.add_argument("--from", dest="archive", type=Path, metavar="FILE", help="install from this archive")
    setup.add_argument("--sha256", metavar="DIGEST", help="what the archive's digest must be")
    setup.set_defaults(run=_setup)
    return parser


def _serve(arguments: argparse.Namespace) -> int:
    with _importing():
        from dea.server.stdio import serve
        from dea.tools.log import log_to

    if arguments.log:
        try:
            log_to(arguments.log)
        except DeaError as error:
            raise argparse.ArgumentTypeError(error.message) from None
    root = nearest_root(Path.cwd()) if arguments.project_from_cwd else arguments.project or _configured_root()
    # As KeyboardInterrupt, it would wait for the thread that reads stdin. The guardians clean up either way.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    asyncio.run(serve(root, arguments.tools, arguments.budget))
    return 0


def _doctor(arguments: argparse.Namespace) -> int:
    from dea.cli.doctor import doctor

    return asyncio.run(
        doctor(arguments.backends, probe=arguments.probe, as_json=arguments.json, as_report=arguments.report)
    )


def _demo(arguments: argparse.Namespace) -> int:
    from dea.cli.demo import demo

    return asyncio.run(demo(arguments.backend))


def _check(arguments: argparse.Namespace) -> int:
    from dea.cli.check import check

    project = _configured_root() or nearest_root(Path.cwd())
    return asyncio.run(check(arguments.plans, project, arguments.junit, arguments.evidence))


def _setup(arguments: argparse.Namespace) -> int:
    from dea.cli import skills
    from dea.cli.setup import connect_client, install

    if not (arguments.client or arguments.skill or arguments.backend) or (arguments.skill and arguments.backend):
        raise argparse.ArgumentTypeError("give a backend, or --client, or --skill")
    if (arguments.write and not arguments.client) or (
        (arguments.archive or arguments.sha256) and not arguments.backend
    ):
        raise argparse.ArgumentTypeError("--write goes with --client; --from and --sha256 go with a backend")
    if arguments.project and not arguments.skill:
        raise argparse.ArgumentTypeError("--project goes with --skill")
    if arguments.skill:
        project = _configured_root() or nearest_root(Path.cwd()) if arguments.project else None
        skills.setup(arguments.client, project, write=arguments.write)
    elif arguments.client:
        connect_client(arguments.client, write=arguments.write)
    else:
        asyncio.run(install(arguments.backend, arguments.archive, arguments.sha256))
    return 0


@contextlib.contextmanager
def _importing() -> Iterator[None]:
    """Pauses the garbage collector, which would take a fifth of the start-up time and find nothing."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _configured_root() -> Path | None:
    return _folder(setting) if (setting := os.environ.get("DEA_PROJECT")) else None


def _folder(text: str) -> Path:
    try:
        return Path(roots.named(text))
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _tool_sets(text: str) -> list[str]:
    names = [name.strip() for name in text.split(",")]
    if unknown := [name for name in names if name not in list(ToolSet)]:
        raise argparse.ArgumentTypeError(f"no tool set {unknown[0]!r}: choose from {', '.join(ToolSet)}")
    return names


def _budget(text: str) -> int:
    if not text.isdecimal() or int(text) < MIN_BUDGET:
        raise argparse.ArgumentTypeError(f"give a number of tokens, {MIN_BUDGET} or more")
    return int(text)
