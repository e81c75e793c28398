"""Asks a native debugger the questions that go beyond those of every embedded debuggee."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from dea.api import DEADLINE, Delta, Frame, Instruction, Module, is_user_source
from dea.backends import debuggee
from dea.backends.native.binaries import read_binary
from dea.backends.native.messages import NativeOperations
from dea.backends.native.mixed_stacks import MixedStacks

Ops = TypeVar("Ops", bound=NativeOperations)


class NativeInspection(MixedStacks[Ops]):
    """Tracks expressions, tests conditions, and reads registers, memory, machine code and modules."""

    async def track(self, frame: Frame, id: int, expression: str) -> Delta:
        return await self.run_code(DEADLINE, NativeOperations.track, **debuggee.at(frame), id=id, expression=expression)

    async def holds(self, frame: Frame, condition: str) -> bool:
        return await self.run_code(DEADLINE, NativeOperations.test, **debuggee.at(frame), condition=condition)

    async def registers(self, frame: Frame) -> Mapping[str, str]:
        return await self.ask(NativeOperations.registers, **debuggee.at(frame))

    async def read_memory(self, frame: Frame, at: str, count: int) -> tuple[int, bytes]:
        address, data = await self.run_code(
            DEADLINE, NativeOperations.read_memory, **debuggee.at(frame), at=at, count=count
        )
        return address, bytes.fromhex(data)

    async def write_memory(self, frame: Frame, at: str, data: bytes) -> None:
        await self.run_code(DEADLINE, NativeOperations.write_memory, **debuggee.at(frame), at=at, data=data.hex())

    async def disassemble(self, frame: Frame, at: str | None, count: int) -> Sequence[Instruction]:
        found = await self.run_code(DEADLINE, NativeOperations.disassemble, **debuggee.at(frame), at=at, count=count)
        return [Instruction(text, debuggee.to_place(place)) for text, place in found]

    async def modules(self) -> Sequence[Module]:
        paths = await self.ask(NativeOperations.module_paths)
        return [Module(path, read_binary(Path(path)).debug_info if Path(path).is_file() else None) for path in paths]

    async def sources(self) -> Sequence[str]:
        files = [file for files in (await self.builds()).values() for file in files]
        return sorted({file for file in files if Path(file).is_file()}, key=lambda it: (not is_user_source(it), it))
