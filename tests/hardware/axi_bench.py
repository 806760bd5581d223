"""Drives programs/mixed.mlir's design from cocotb, as docs/memory.md tells a host to.

The other end of every AXI bus is cocotbext-axi's, and pauses at random.
"""

import json
import logging
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cocotb
import mixed
import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, FallingEdge, RisingEdge
from cocotbext import axi
from numpy.typing import NDArray

CONTROL, GLOBAL_ENABLE, ENABLE, PENDING = 0x00, 0x04, 0x08, 0x0C
START, DONE, IDLE, READY, RESTART = 0x01, 0x02, 0x04, 0x08, 0x80

Array = NDArray[np.integer]


def pauses(seed: str) -> Iterator[bool]:
    choices = random.Random(seed)
    while True:
        yield from [True] * choices.choice([0, 0, 1, 2, 3, 20])
        yield from [False] * choices.randint(1, 12)


def pause_channels(model: Any, name: str) -> None:
    for channel in ("ar", "r", "aw", "w", "b"):
        if hasattr(model, f"{channel}_channel"):
            getattr(model, f"{channel}_channel").set_pause_generator(pauses(name + channel))


class Port:
    """The far end of one of the manifest's ports."""

    def __init__(self, dut: Any, fields: dict[str, Any]) -> None:
        self.dut, self.fields, self.prefix = dut, fields, fields["prefix"]
        self.writes = fields["access"] == "write"
        self.clocking = (dut.ap_clk, dut.ap_rst_n, False)

    def pin(self, name: str) -> Any:
        return getattr(self.dut, f"{self.prefix}_{name}")


class Memory(Port):
    def __init__(self, dut: Any, fields: dict[str, Any]) -> None:
        super().__init__(dut, fields)
        bus = (axi.AxiWriteBus if self.writes else axi.AxiReadBus).from_prefix(dut, self.prefix)
        model = axi.AxiRamWrite if self.writes else axi.AxiRamRead
        self.ram = model(bus, *self.clocking, size=2**56)
        self.base = self.longest = 0
        pause_channels(self.ram, self.prefix)

    async def watch_bursts(self) -> None:
        channel = "aw" if self.writes else "ar"
        while True:
            await RisingEdge(self.dut.ap_clk)
            if self.pin(f"{channel}valid").value:
                self.longest = max(self.longest, int(self.pin(f"{channel}len").value) + 1)

    async def prepare(self, control: axi.AxiLiteMaster, tensor: Array) -> None:
        self.base = random.randrange(1, 2**40) * self.fields["base_alignment"]
        await control.write_qword(self.fields["base_register"], self.base)
        assert await control.read_qword(self.fields["base_register"]) == self.base
        if not self.writes:
            self.ram.write(self.base, tensor.tobytes())
        cocotb.start_soon(self.watch_bursts())

    async def check(self, tensor: Array) -> None:
        margin = bytes(64)
        found = self.ram.read(self.base - len(margin), tensor.nbytes + 2 * len(margin))
        assert found == margin + tensor.tobytes() + margin
        assert self.fields["burst_beats"] // 2 < self.longest <= self.fields["burst_beats"]


class Stream(Port):
    def __init__(self, dut: Any, fields: dict[str, Any]) -> None:
        super().__init__(dut, fields)
        bus = axi.AxiStreamBus.from_prefix(dut, self.prefix)
        self.end = (axi.AxiStreamSink if self.writes else axi.AxiStreamSource)(bus, *self.clocking)
        self.end.set_pause_generator(pauses(self.prefix))

    async def prepare(self, control: axi.AxiLiteMaster, tensor: Array) -> None:
        if not self.writes:
            await self.end.send(tensor.tobytes())

    async def check(self, tensor: Array) -> None:
        if self.writes:
            assert bytes(self.end.recv_nowait().tdata) == tensor.tobytes()
        assert self.end.empty() and self.end.idle()


class Banks(Port):
    def words(self, tensor: Array) -> list[int]:
        tile = self.fields["tile"]
        corners = np.ndindex(*(np.array(tensor.shape) // tile))
        boxes = (zip(corner, tile, strict=True) for corner in corners)
        tiles = (tensor[tuple(slice(n * size, (n + 1) * size) for n, size in box)] for box in boxes)
        return [int.from_bytes(each.tobytes(), "little") for each in tiles]

    async def prepare(self, control: axi.AxiLiteMaster, tensor: Array) -> None:
        if self.writes:
            return
        for row, word in enumerate(self.words(tensor)):
            await FallingEdge(self.dut.ap_clk)
            self.pin("row").value, self.pin("word").value, self.pin("write").value = row, word, 1
        await FallingEdge(self.dut.ap_clk)
        self.pin("write").value = 0

    async def check(self, tensor: Array) -> None:
        await FallingEdge(self.dut.ap_clk)
        for row, word in enumerate(self.words(tensor) if self.writes else []):
            self.pin("row").value = row
            await FallingEdge(self.dut.ap_clk)
            assert int(self.pin("word").value) == word


class Host:
    def __init__(self, dut: Any) -> None:
        logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.ERROR)
        kinds = {"axi4": Memory, "axi4-stream": Stream, "ram": Banks}
        manifest = json.loads(Path("manifest.json").read_text())
        self.dut = dut
        self.ports = [kinds[port["protocol"]](dut, port) for port in manifest["ports"]]
        self.masters = [port for port in self.ports if isinstance(port, Memory)]
        self.status = 0x10 + 12 * len(self.masters)
        bus = axi.AxiLiteBus.from_prefix(dut, "s_axi_control")
        self.control = axi.AxiLiteMaster(bus, dut.ap_clk, dut.ap_rst_n, False)
        pause_channels(self.control.write_if, "control")
        pause_channels(self.control.read_if, "control")

    async def reset(self) -> None:
        self.dut.ap_rst_n.value = 0
        Clock(self.dut.ap_clk, 4, unit="ns").start(start_high=False)
        await ClockCycles(self.dut.ap_clk, 3)
        self.dut.ap_rst_n.value = 1
        assert await self.control.read_dword(CONTROL) == IDLE

    async def start(self, tensors: dict[str, Array], bits: int = START) -> None:
        for port in self.ports:
            await port.prepare(self.control, tensors[port.fields["tensor"]])
        await self.control.write_dword(CONTROL, bits)

    async def poll(self) -> int:
        while not (bits := await self.control.read_dword(CONTROL)) & DONE:
            await ClockCycles(self.dut.ap_clk, 50)
        return bits

    async def check(self, tensors: dict[str, Array]) -> None:
        for port in self.ports:
            await port.check(tensors[port.fields["tensor"]])
        assert await self.control.read_dword(self.status) == 0


@cocotb.test(timeout_time=200, timeout_unit="us")
async def two_runs(dut: Any) -> None:
    """The first is polled, and the second ends in an interrupt."""
    host = Host(dut)
    control = host.control
    await host.reset()
    await host.start(mixed.tensors(1))
    assert await control.read_dword(CONTROL) == START
    assert await host.poll() == DONE | IDLE | READY
    assert await control.read_dword(CONTROL) == IDLE
    await host.check(mixed.tensors(1))

    await control.write_dword(GLOBAL_ENABLE, 1)
    await control.write_dword(ENABLE, 1)
    await host.start(mixed.tensors(2))
    await RisingEdge(dut.interrupt)
    await host.check(mixed.tensors(2))
    assert await control.read_dword(PENDING) == 1
    await control.write_dword(PENDING, 1)
    assert await control.read_dword(PENDING) == 0 and not dut.interrupt.value


@cocotb.test(timeout_time=200, timeout_unit="us")
async def errors_and_restarts(dut: Any) -> None:
    """A refused read shows in the status, and so does a refused write, until the next start."""
    host = Host(dut)
    await host.reset()
    reader = next(port for port in host.masters if not port.writes)
    writer = next(port for port in host.masters if port.writes)

    async def refuse(*_: Any) -> None:
        raise ValueError("no memory there")

    for ram, access in ((reader.ram, "_read"), (writer.ram, "_write")):
        setattr(ram, access, refuse)
        await host.start(mixed.tensors(3))
        await host.poll()
        assert await host.control.read_dword(host.status) == 1
        delattr(ram, access)

    await host.start(mixed.tensors(4), START | RESTART)
    assert await host.poll() == START | DONE | READY | RESTART
    await host.control.write_dword(CONTROL, 0)
    assert await host.poll() == DONE | IDLE | READY
    await host.check(mixed.tensors(4))
