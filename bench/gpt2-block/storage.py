"""storage.py LOCKSTEP [FLAG...] fails if the block passes its limits on storage or on reads."""

import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from write import write_block

MOST_KIB = 320
MOST_READS = 8
UNFUSED_KIB = 1216


def main(lockstep: str, *flags: str) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch) / "block.mlir"
        program.write_text(write_block(tokens=64, width=1024, heads=16, hidden=4096))
        command = [lockstep, "estimate", str(program), "--json", "-", *flags]
        finished = subprocess.run(command, capture_output=True, text=True, check=False)
    if finished.returncode != 0:
        print(finished.stderr, file=sys.stderr)
        return finished.returncode
    estimate = json.loads(finished.stdout)["estimate"]
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    kib = estimate["on_chip_bytes"] / 1024
    reads = max(estimate["argument_reads"])
    print(f"on chip: {kib:.1f} KiB, {kib / UNFUSED_KIB:.1%} of the unfused intermediates")
    for kind, size in estimate["storage_bytes"].items():
        print(f"  {kind}: {size / 1024:.1f} KiB")
    print(f"most reads of an argument: {reads:g}")
    print(f"estimated: {estimate['cycles']:,} cycles, {estimate['resources']['dsp']} DSPs")
    print(f"compiled and estimated in {usage.ru_utime + usage.ru_stime:.1f} processor seconds")
    return 0 if kib <= MOST_KIB and reads <= MOST_READS else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
