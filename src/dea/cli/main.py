"""The `dea` command. A tool's command must start fast, so this imports nothing until it knows which kind it has."""

import sys

OWN_COMMANDS = ("serve", "doctor", "demo", "check", "setup")


def main(argv: list[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    if len(words) > 1 and words[0] == "help":
        words = [words[1], "--help"]
    if words and words[0] not in (*OWN_COMMANDS, "help") and not words[0].startswith("-"):
        from dea.shell.client import call

        return call(words)
    from dea.cli.commands import run

    return run(words)
