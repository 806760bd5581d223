"""Compares the reports that digits.test wrote under the prefix in the first argument."""

import json
import sys
from pathlib import Path

MULTIPLY_ADDS = 188_416


def report(name):
    return json.loads(Path(f"{sys.argv[1]}.{name}.json").read_text())


for budget in (4, 32, 128):
    rtl = report(budget)["paths"]["rtl"]
    estimate = report(f"{budget}.estimate")["estimate"]
    assert (rtl["status"], rtl["exact"], rtl["host_ops"]) == ("agree", True, 0), rtl
    assert rtl["cycles"] == estimate["cycles"], (rtl, estimate["cycles"])
    assert estimate["resources"]["dsp"] <= budget, estimate["resources"]
    assert rtl["cycles"] >= MULTIPLY_ADDS / budget, rtl

assert rtl["cycles"] <= 8000, rtl
# The layers overlap: the last has begun long before the first is through.
tasks = {task["name"]: task for task in estimate["tasks"]}
assert tasks["matmul"]["first_cycle"] < tasks["conv_2d_nchw_fchw"]["last_cycle"] / 4, tasks
for task in tasks.values():
    assert 0 < task["busy_cycles"] <= task["last_cycle"] - task["first_cycle"] + 1, task
