"""What a platform has to provide."""

from typing import Protocol


class Watcher(Protocol):
    def start(self) -> None:
        """Returns once no input can pass unseen."""

    def finish(self) -> str | None:
        """Describes the first input that lacked dea's signature. Raises if the watch had a gap."""
