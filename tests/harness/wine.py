"""Runs pytest on Windows CPython under Wine: `wine.py FOLDER ARGUMENT...`. FOLDER keeps what is set up."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
VERSIONS = ("3.11", "3.13")
"""One for each engine of the pdb backend. The first runs dea."""
# Rust's standard library, and so pydantic, takes its random numbers from a DLL that Wine 8 lacks.
RANDOM = """
int __stdcall SystemFunction036(void *, unsigned long);
__declspec(dllexport) int __stdcall ProcessPrng(void *data, unsigned long long size) {
    return SystemFunction036(data, size) & 1;
}
"""


def prepare(home):
    python = home / VERSIONS[0]
    conda = ["micromamba", "create", "--yes", "--quiet", "--platform=win-64", "--channel=conda-forge"]
    for version in VERSIONS:
        run(*conda, "--prefix", home / version, f"python={version}")
        (home / version / "DLLs/_wmi.pyd").unlink(missing_ok=True)  # it crashes Wine 8; `platform` does without
    run("wine", "winecfg", "-v", "win10")
    compiler = ["x86_64-w64-mingw32-gcc", "-shared", "-xc", "-", "-ladvapi32"]
    run(*compiler, "-o", python / "bcryptprimitives.dll", input=RANDOM.encode())


def install(python):
    windows = ["--python-platform=x86_64-pc-windows-msvc", f"--python-version={VERSIONS[0]}"]
    packages = [
        *(f"--editable={it}" for it in (ROOT, *ROOT.glob("plugins/*"))),
        "--group",
        f"{ROOT}/pyproject.toml:test",
    ]
    run("uv", "pip", "install", "--quiet", *windows, "--target", python / "Lib/site-packages", *packages)


def run(*argv, **settings):
    subprocess.run(argv, check=True, **settings)


def main(home, arguments):
    if missing := [it for it in ("wine", "micromamba", "uv", "x86_64-w64-mingw32-gcc") if not shutil.which(it)]:
        sys.exit(f"{missing[0]} is not installed: see docs/contributing.md")
    os.environ.update(WINEPREFIX=str(home / "prefix"), WINEDEBUG="-all", DEA_TEST_PYTHONS=f"Z:{home}")
    os.environ.pop("VIRTUAL_ENV", None)  # dea would run programs on its Linux Python
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # every test starts a Python or two
    if not (home / "ready").exists():
        shutil.rmtree(home, ignore_errors=True)
        home.mkdir(parents=True)
        prepare(home)
        (home / "ready").touch()
    install(home / VERSIONS[0])
    argv = ["wine", home / VERSIONS[0] / "python.exe", "-m", "pytest", *arguments]
    # Under Wine 8, Python cannot start with a file for a standard stream.
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as tests:
        while said := tests.stdout.read1():
            sys.stdout.buffer.write(said)
            sys.stdout.flush()
    return tests.returncode


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), sys.argv[2:]))
