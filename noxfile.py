"""`nox` runs every check. `nox -s tests -- ARGS` passes ARGS to pytest."""

import shutil
from pathlib import Path

import nox

nox.needs_version = ">=2025.2"
nox.options.default_venv_backend = "uv|virtualenv"

ROOT = Path(__file__).parent
PROJECT = nox.project.load_toml(ROOT / "pyproject.toml")


def install(session: nox.Session, group: str) -> None:
    session.install("-c", "constraints.txt", "-e", ".", *nox.project.dependency_groups(PROJECT, group))


@nox.session
def lint(session: nox.Session) -> None:
    """Style, types, and the direction of imports."""
    install(session, "lint")
    session.run("ruff", "format", "--check")
    session.run("ruff", "check")
    session.run("mypy")
    session.run("lint-imports")


@nox.session
def package(session: nox.Session) -> None:
    """Installed from its wheel and from its git URL, dea runs the demo outside the checkout."""
    folder = Path(session.create_tmp()).resolve()
    session.install("build", "pip")
    session.run("python", "-m", "build", "--outdir", folder, silent=True)  # by way of the sdist
    sources = [str(max(folder.glob("*.whl"), key=lambda wheel: wheel.stat().st_mtime))]
    if shutil.which("git") and (ROOT / ".git").exists():
        sources.append(f"git+{ROOT.as_uri()}")
    else:
        session.warn("Skipping the install from a git URL: that needs git, and a clone")
    for source in sources:
        session.run("python", "-m", "pip", "uninstall", "--yes", "dea-mcp", silent=True)
        session.install(source)
        with session.chdir(folder):
            session.run("dea", "demo")


@nox.session
def tests(session: nox.Session) -> None:
    """Every test. One whose debugger is missing is skipped, unless CI is set."""
    install(session, "test")
    session.run("pytest", *(session.posargs or ["--numprocesses", "auto", "--maxprocesses", "8", "--quiet"]))
