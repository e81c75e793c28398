"""Reads from a program's runtime what it knows of an abort, an exception or a panic."""

from __future__ import annotations

import contextlib
import os
import struct
from collections.abc import Iterator

from ....portable.sources import is_user_source
from ...messages import RefusalError
from ..messages import CrashOperations
from .machine import MAX_MESSAGE, MachineInspector
from .names import short_type
from .raw import UnreadableError

MAX_PANIC = 1 << 16
MAX_TRACE = 64
_SPARE_STACK = 1 << 14
"""So far below the stack pointer, the calls that dea makes there leave the memory alone."""
_VIRTUAL = 1
_WITH_MESSAGE = {"std::logic_error", "std::runtime_error"}


class CrashDetails(CrashOperations):
    def __init__(self, machine: MachineInspector) -> None:
        self._machine = machine

    def sanitizer_report(self, thread: int) -> str | None:
        machine = self._machine
        with contextlib.suppress(RefusalError):
            if machine.address_of("__asan_report_present") and machine.call(thread, "__asan_report_present") & 1:
                kind, address, writes, size = (
                    machine.call(thread, f"__asan_get_report_{name}")
                    for name in ("description", "address", "access_type", "access_size")
                )
                access = f": {'write' if writes & 1 else 'read'} of {size} bytes at {address:#x}" if size else ""
                return f"AddressSanitizer {machine.text_at(kind)}{access}{self._history(thread, address)}"
        return None

    def _history(self, thread: int, address: int) -> str:
        """Names the user's lines that freed and allocated a block of the heap."""
        machine, told = self._machine, []
        buffer = next(machine.frame_addresses(thread))[1] - _SPARE_STACK & ~15
        for word, event in (("freed", "free"), ("allocated", "alloc")):
            with contextlib.suppress(RefusalError):
                count = machine.call(thread, f"__asan_get_{event}_stack", address, buffer, MAX_TRACE, 0)
                places = (machine.place_at(machine.word(buffer + 8 * it)) for it in range(min(count, MAX_TRACE)))
                if place := next((it for it in places if is_user_source(it.file)), None):
                    told.append(
                        f"; {word} at {os.path.basename(place.file or '')}:{place.line} {place.function or ''}".rstrip()
                    )
        return "".join(told)

    def abort_message(self) -> str | None:
        with contextlib.suppress(UnreadableError):
            holder = self._machine.address_of("__abort_msg")
            if record := holder and self._machine.word(holder):
                return self._machine.text_at(record + 4).strip()  # its size comes first
        return None

    def thrown(self, thread: int) -> tuple[list[str], str]:
        """Returns an exception's class and bases, and its description. The thread is at the start of `__cxa_throw`."""
        machine = self._machine
        arguments = machine.arguments(thread)
        classes: dict[str, int] = {}
        with contextlib.suppress(UnreadableError):
            classes.update(self._classes(arguments[1], arguments[0]) if arguments else ())
            for base in _WITH_MESSAGE.intersection(classes):
                return list(classes), f"{next(iter(classes))}: {machine.text_at(machine.word(classes[base] + 8))}"
        return list(classes), next(iter(classes), "an exception")

    def panic(self, thread: int) -> str:
        """Reads the message at the start of `rust_panic`. It is a `&str` or a `String`, at no fixed offset."""
        machine = self._machine
        for payload in machine.arguments(thread)[:1]:
            for offset in (0, 8, 16):
                with contextlib.suppress(UnreadableError, UnicodeError):
                    address, length = machine.word(payload + offset), machine.word(payload + offset + 8)
                    text = machine.read(address, length).decode() if length < MAX_PANIC else ""
                    if text and "".join(text.split()).isprintable():
                        return f"panic: {text[:MAX_MESSAGE]}"
        return "panic"

    def _classes(self, type_info: int, address: int) -> Iterator[tuple[str, int]]:
        """Yields an object's class and all its bases, each with the address of its part, by the Itanium C++ ABI."""
        machine = self._machine
        name = machine.symbol(type_info) or ""
        if not name.startswith("typeinfo for "):
            return
        yield short_type(name.removeprefix("typeinfo for ").partition("@")[0]), address
        kind = machine.symbol(machine.word(type_info)) or ""
        if "__si_class_type_info" in kind:
            yield from self._classes(machine.word(type_info + 16), address)
        elif "__vmi_class_type_info" in kind:
            count = machine.word(type_info + 16) >> 32
            for base, flags in struct.iter_unpack("Qq", machine.read(type_info + 24, 16 * count)):
                # The offset of a virtual base is in the object's table of virtual functions.
                offset = machine.word(machine.word(address) + (flags >> 8)) if flags & _VIRTUAL else flags >> 8
                yield from self._classes(base, (address + offset) % (1 << 64))
