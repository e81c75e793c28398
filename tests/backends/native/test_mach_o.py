"""What dea tells of a program for macOS. Clang and LLD build real ones here, though they cannot run."""

import shutil
import subprocess
from pathlib import Path

import pytest

from dea.api import Target
from dea.backends.native import programs
from dea.backends.native.binaries import read_binary
from dea.testing import need

SOURCE = "int twice(int n) { return 2 * n; }\nint main(int argc, char **argv) { return twice(argc); }\n"


def llvm(tool, *arguments):
    folder = Path(need(shutil.which("clang"), "clang")).resolve().parent
    subprocess.run([need(shutil.which(tool, path=folder), tool), *arguments], check=True)


def build(folder, *flags, processor="arm64", source=SOURCE):
    program, target = folder / f"app-{processor}", f"--target={processor}-apple-macos12"
    program.with_suffix(".c").write_text(source)
    llvm("clang", target, *flags, "-c", program.with_suffix(".c"), "-o", program.with_suffix(".o"))
    platform = ("-arch", processor, "-platform_version", "macos", "12", "12", "-undefined", "dynamic_lookup")
    llvm("ld64.lld", *platform, program.with_suffix(".o"), "-o", program)
    return program


def facts(program):
    binary = read_binary(program)
    return binary.debug_info, binary.optimised


@pytest.mark.parametrize(
    ("flags", "expected"),
    [("-O2", (False, False)), ("-g", (True, False)), ("-g -O2", (True, True)), ("-gdwarf-5 -O1", (True, True))],
)
def test_debug_information_is_found_in_the_object_files(tmp_path, flags, expected):
    assert facts(build(tmp_path, *flags.split())) == expected


def test_a_dsym_takes_the_place_of_the_object_files_of_its_own_build(tmp_path):
    program = build(tmp_path, "-g", "-O2")
    llvm("dsymutil", program)
    program.with_suffix(".o").unlink()
    assert facts(program) == (True, True)
    build(tmp_path, "-g", source=SOURCE.replace("2", "3")).with_suffix(".o").unlink()
    assert facts(program) == (False, False)
    assert "dsymutil" in read_binary(program).missing


def test_a_universal_program_is_read_for_this_processor(tmp_path, monkeypatch):
    thin = build(tmp_path, "-g", "-O2"), build(tmp_path, "-g", processor="x86_64")
    llvm("llvm-lipo", "-create", *thin, "-output", program := tmp_path / "app")
    assert programs.is_native(Target(root=tmp_path, cwd=tmp_path, program=program))
    for processor, optimised in [("arm64", True), ("x86_64", False)]:
        monkeypatch.setattr("platform.machine", lambda processor=processor: processor)
        assert facts(program) == (True, optimised)


def test_a_java_class_is_no_universal_program(tmp_path):
    (program := tmp_path / "Main.class").write_bytes(bytes.fromhex("cafebabe 0000 003d") + bytes(64))
    assert not programs.is_native(Target(root=tmp_path, cwd=tmp_path, program=program))


def test_the_symbols_of_rust_and_cpp_are_found_behind_their_underscore(tmp_path):
    rust = "void rust_panic(void) {} void _ZN4shop4main17h0123456789abcdefE(void) {}\n"
    binary = read_binary(build(tmp_path, "-g", source=rust + SOURCE))
    assert (binary.panic, binary.main, binary.throws) == ("rust_panic", "shop::main", False)
    assert read_binary(build(tmp_path, "-xc++", source="int main() { throw 1; }")).throws


@pytest.mark.parametrize("kept", [8, 40, 300])
def test_a_program_that_is_cut_short_gets_no_warning(tmp_path, kept):
    program = build(tmp_path, "-O2")
    program.write_bytes(program.read_bytes()[:kept])
    assert facts(program) == (True, False)
