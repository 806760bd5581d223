"""Drives programs/narrow.mlir's design through the module that Vitis packages."""

from typing import Any

import axi_bench
import cocotb
import numpy as np


@cocotb.test(timeout_time=200, timeout_unit="us")
async def widened_runs(dut: Any) -> None:
    host = axi_bench.Host(dut)
    await host.reset()
    random = np.random.default_rng(1)
    for _ in range(2):
        a = random.integers(-128, 128, (5, 7), dtype=np.int8)
        b = random.integers(-(2**15), 2**15, (7, 5), dtype=np.int16)
        sums = a.T + b
        tensors = {"input_0": a, "input_1": b, "output_1": sums}
        tensors |= {"output_0": sums.T.astype(np.int8), "output_2": sums.astype(np.int8)}
        await host.start(tensors)
        # A write without its strobes would spoil the bytes that share its last word.
        margin = b"\xaa" * 8
        for port in host.masters:
            port.ram.write(port.base + tensors[port.fields["tensor"]].nbytes, margin)
        await host.poll()
        for port in host.masters:
            expected = tensors[port.fields["tensor"]].tobytes() + margin
            assert port.ram.read(port.base, len(expected)) == expected
            assert len(port.pin("wdata" if port.writes else "rdata")) == 32
