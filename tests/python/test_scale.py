"""Many jobs: on local cores, on executors, and again after an interruption."""

import itertools
import json
import os
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import distributed
import pytest
from commands import wait_until

import lockstep

SMALL = {"count": 6, "ops": (2, 4), "sets": 1}
VARY = {"dsp": [0, 8, 32], "memory": ["external", "on-chip"]}
ADD = """func.func @main(%x: tensor<{0}xi32>) -> tensor<{0}xi32> {{
  %y = arith.addi %x, %x : tensor<{0}xi32>
  return %y : tensor<{0}xi32>
}}"""


def results_in(journal):
    return journal.read_text().count('"job"') if journal.exists() else 0


@pytest.fixture(scope="module")
def campaign():
    return lockstep.fuzz(**SMALL)


@pytest.fixture(scope="module")
def sweep(root):
    return lockstep.sweep(root / "examples/digits", VARY, jobs=0)


def test_a_campaign_is_the_same_on_several_cores(campaign):
    assert campaign.agreed == 6
    assert lockstep.fuzz(jobs=3, **SMALL) == campaign


def test_an_interrupted_campaign_resumes(campaign, tmp_path):
    journal = tmp_path / "journal"
    command = ["lockstep", "fuzz", "-j", "--ops", "2:4", "--sets", "1", "--journal", journal]
    with subprocess.Popen([*command, "--count", "1000"], stdout=subprocess.DEVNULL) as running:
        wait_until(lambda: results_in(journal) >= 3)
        running.kill()
    # A result that is taken from the journal shows, and so would a line that was cut off.
    lines = journal.read_text().split("\n")[:3]
    lines[1] = json.dumps(json.loads(lines[1]) | {"result": {"status": "planted"}})
    journal.write_text("\n".join(lines)[:-5])
    resumed = lockstep.fuzz(journal=journal, **SMALL)
    assert [failure.status for failure in resumed.failures] == ["planted"]
    assert (resumed.agreed, resumed.ops) == (5, campaign.ops)
    assert not journal.exists()


def test_a_journal_outlives_another_command(tmp_path):
    journal = tmp_path / "journal"
    lockstep.fuzz(journal=journal, shard="0/3", **SMALL)
    lockstep.fuzz(journal=journal, **SMALL | {"seed": 50, "count": 1})
    assert results_in(journal) == 3


def test_a_journal_replaces_no_other_file(tmp_path):
    (tmp_path / "notes").write_text("mine")
    for executor in (None, ThreadPoolExecutor()):
        with pytest.raises(lockstep.InputError, match="no journal"):
            lockstep.fuzz(journal=tmp_path / "notes", executor=executor, **SMALL)
    assert (tmp_path / "notes").read_text() == "mine"


def test_a_sweep_has_each_estimate_and_the_fronts(root, sweep):
    settings = [(int(each.settings["dsp"]), each.settings["memory"]) for each in sweep.points]
    assert settings == list(itertools.product(*VARY.values()))
    assert all("DSP" in point.error for point in sweep.points[:2])
    designs = sweep.points[2:]
    assert designs[2].cycles == lockstep.estimate(root / "examples/digits", dsp=32).cycles
    for point, kind in itertools.product(designs, ("dsp", "lut", "bram")):
        places = {(each.cycles, each.resources[kind]) for each in designs}
        own = (point.cycles, point.resources[kind])
        is_beaten = any(a <= own[0] and b <= own[1] for a, b in places - {own})
        assert (kind in point.fronts) != is_beaten


@pytest.mark.parametrize(
    "vary", [{"seed": [1]}, {"dsp": ["many"]}, {"memory": ["cache"]}, {"io": "stream"}]
)
def test_a_wrong_axis_is_refused(root, vary):
    with pytest.raises(lockstep.InputError, match=next(iter(vary))):
        lockstep.sweep(root / "examples/digits", vary, io="memory")


def test_a_suite_is_verified_on_an_executor(tmp_path):
    programs = [tmp_path / f"add{size}.mlir" for size in (2, 3, 4)]
    for program in programs:
        program.write_text(ADD.format(program.stem[-1]))
    suite = tmp_path / "suite"
    assert lockstep.golden.record(suite, *programs, path="interp", jobs=2)
    changed = suite / "add3/program.mlir"
    changed.write_text(changed.read_text().replace("addi", "muli"))
    with ThreadPoolExecutor(2) as threads:
        spread = lockstep.golden.verify(suite, executor=threads, shards=4)
    for report in (spread, lockstep.golden.verify(suite, jobs=2)):
        assert [case.name for case in report.cases] == ["add2", "add3", "add4"]
        assert (report.exit_code, report.blame.case) == (1, "add3")


def test_a_dask_cluster_outlives_a_worker(root, campaign, sweep, tmp_path, monkeypatch):
    journal = tmp_path / "journal"
    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        env={"PATH": os.environ["PATH"]},
    )
    with cluster, distributed.Client(cluster) as client:
        workers = client.run(os.getpid)

        def kill_a_busy_worker():
            wait_until(lambda: results_in(journal) > 0)
            busy = next(name for name, tasks in client.processing().items() if tasks)
            os.kill(workers[busy], signal.SIGKILL)

        killer = threading.Thread(target=kill_a_busy_worker)
        killer.start()
        # With no C compiler here, only the workers can have checked anything.
        with monkeypatch.context() as here:
            here.setenv("PATH", str(tmp_path))
            spread = lockstep.fuzz(
                executor=client.get_executor(), shards=6, journal=journal, **SMALL
            )
        killer.join()
        assert spread == campaign
        assert not all(Path(f"/proc/{pid}").exists() for pid in workers.values())
        digits = root / "examples/digits"
        assert lockstep.sweep(digits, VARY, executor=client.get_executor(), shards=2) == sweep
