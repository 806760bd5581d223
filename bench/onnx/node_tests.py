"""Runs the ONNX package's own node tests, and classes each. docs/onnx.md gives the method."""

import argparse
import collections
import json
import multiprocessing
import os
import pickle
import re
import shutil
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper
from onnx.backend.test.case.test_case import TestCase
from onnx.backend.test.loader import load_model_tests
from onnx.reference import ReferenceEvaluator

from lockstep.errors import UnsupportedError
from lockstep.importers import from_onnx

AGREE = "agree"
FIXED = "agree, with small inputs fixed at import"
HALF = "agree, and outside the test's tolerance by rounding in float16"
TIGHT = "agree, and outside the test's tolerance, as ONNX's own evaluator is on that graph"
STRICTER = "within the test's tolerance, but `check` finds more than rounding"
REPORTED = "wrong, and `check` reports it"
SILENT = "silently wrong"
NOT_IMPORTABLE = "not importable"
UNSUPPORTED = "unsupported by the path"
FAULT = "fault in the importer"
CLASSES = [
    AGREE,
    FIXED,
    HALF,
    TIGHT,
    STRICTER,
    NOT_IMPORTABLE,
    UNSUPPORTED,
    REPORTED,
    FAULT,
    SILENT,
]

# A message's cause is the first of these that it matches.
CAUSES = {
    "strings": "strings",
    "complex numbers": "complex",
    "sequences or optionals as inputs or outputs": "only tensors",
    "random numbers": "random",
    "a shape that depends on data": "depends on the",
    "an op of another domain": "of the domain",
    "torch-mlir fails on it": "torch-mlir",
}
BATCH = 40

Outcome = tuple[str, str]
"""A class and a detail."""


def load_tests(folder: Path) -> list[TestCase]:
    """The package computes its tests when asked, which takes a while."""
    cache = folder / f"tests-{onnx.__version__}.pickle"
    if not cache.exists():
        cache.write_bytes(pickle.dumps(load_model_tests(kind="node")))
    return list(pickle.loads(cache.read_bytes()))


def tensors_of(test: TestCase) -> list[list[Any]]:
    assert test.data_sets
    return [
        [
            numpy_helper.to_array(each) if isinstance(each, onnx.TensorProto) else each
            for each in side
        ]
        for side in test.data_sets[0]
    ]


def import_test(test: TestCase, folder: Path) -> Outcome:
    assert test.model
    inputs, outputs = tensors_of(test)
    with warnings.catch_warnings(record=True) as notes:
        warnings.simplefilter("always")
        try:
            from_onnx.write_case(test.model, folder, inputs, expected=outputs, integer_only=True)
        except UnsupportedError as error:
            return NOT_IMPORTABLE, error.message
        except Exception as error:
            return FAULT, f"{type(error).__name__}: {error}"
    return (FIXED if any("holds only for" in str(note.message) for note in notes) else AGREE), ""


def import_batch(tests: list[TestCase], scratch: Path) -> list[Outcome]:
    """In a forked process, so that a crash costs the tests of one batch a process each."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = os.fork()
    if child == 0:
        sender.send([import_test(test, scratch / test.name) for test in tests])
        os._exit(0)
    sender.close()
    try:
        return list(receiver.recv())
    except EOFError:
        if len(tests) == 1:
            return [(FAULT, "the importer died")]
        return [import_batch([test], scratch)[0] for test in tests]
    finally:
        os.waitpid(child, 0)


def read_outputs(test: TestCase, folder: Path) -> list[Any]:
    outputs = []
    for position, expected in enumerate(map(np.asarray, tensors_of(test)[1])):
        actual = np.load(folder / f"output_{position}.npy")
        is_extended = expected.dtype.name.endswith(("int2", "int4"))
        outputs.append(
            actual.astype(expected.dtype) if is_extended else actual.view(expected.dtype)
        )
    return outputs


def is_within_tolerance(test: TestCase, outputs: Any, half_ulps: int = 0) -> bool:
    """The test's own criterion. ONNX's runner allows bfloat16 two units in the last place."""
    for actual, expected in zip(outputs, map(np.asarray, tensors_of(test)[1]), strict=True):
        name = expected.dtype.name
        if actual.shape != expected.shape:
            return False
        if "float" in name:
            rtol = max(test.rtol, {"bfloat16": 2**-6, "float16": half_ulps * 2**-10}.get(name, 0))
            close = np.isclose(
                actual.astype(float), expected.astype(float), rtol, test.atol, equal_nan=True
            )
        else:
            close = actual == expected
        if not close.all():
            return False
    return True


def judge(
    test: TestCase, imported: str, report: Any, folder: Path, options: argparse.Namespace
) -> Outcome:
    assert test.model
    path = report.get("paths", {}).get(options.path, {})
    reason = report.get("reason") or path.get("reason") or ""
    if report["verdict"] == "error":
        return UNSUPPORTED, reason
    if report["verdict"] == "agree" and report.get("exact"):
        return imported, ""
    out = folder / "out"
    command = [options.lockstep, "run", "--path", options.path, "-o", out, folder]
    if subprocess.run(command, capture_output=True).returncode != 0:
        return REPORTED, reason
    outputs = read_outputs(test, out)
    within = is_within_tolerance(test, outputs)
    if report["verdict"] != "agree":
        return (STRICTER if within else REPORTED), reason
    if within or is_within_tolerance(test, outputs, half_ulps=2):
        return (imported if within else HALF), ""
    feeds = dict(
        zip([each.name for each in test.model.graph.input], tensors_of(test)[0], strict=True)
    )
    return SILENT if is_within_tolerance(
        test, ReferenceEvaluator(test.model).run(None, feeds)
    ) else TIGHT, ""


def run_batch(tests: list[TestCase], options: argparse.Namespace) -> dict[str, Outcome]:
    scratch = Path(tempfile.mkdtemp(prefix="lockstep-onnx-"))
    results = {
        test.name: result for test, result in zip(tests, import_batch(tests, scratch), strict=True)
    }
    ready = [test for test in tests if results[test.name][0] in (AGREE, FIXED)]
    if ready:
        flags = ["--path", options.path, "--sets", "0", "-o", scratch / "found", "--json", "-"]
        command = [options.lockstep, "check", *flags, *(scratch / test.name for test in ready)]
        reports = json.loads(subprocess.run(command, capture_output=True).stdout)
        for test, report in zip(ready, reports if len(ready) > 1 else [reports], strict=True):
            results[test.name] = judge(
                test, results[test.name][0], report, scratch / test.name, options
            )
    if options.keep:
        shutil.copytree(scratch, options.folder / "cases", dirs_exist_ok=True)
    shutil.rmtree(scratch)
    return results


def cause_of(message: str) -> str:
    for cause, pattern in CAUSES.items():
        if pattern in message:
            return cause
    found = re.search(r"cannot import (\w+) in", message)
    return f"an op or a form of it: {found[1]}" if found else message


def summarize(results: dict[str, Outcome]) -> int:
    counts = collections.Counter(kind for kind, _ in results.values())
    for kind in CLASSES:
        print(f"{counts[kind]:5} {counts[kind] / len(results):6.1%}  {kind}")
        members = {name: detail for name, (own, detail) in sorted(results.items()) if own == kind}
        if kind == NOT_IMPORTABLE:
            for cause, count in collections.Counter(map(cause_of, members.values())).most_common():
                print(f"{count:19}  {cause}")
        elif kind not in (AGREE, FIXED):
            for name, detail in members.items():
                print(f"{'':15}{name}: {' '.join(detail.split())[:200]}")
    print(f"{len(results):5} tests of onnx {onnx.__version__}")
    return counts[SILENT] + counts[FAULT]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lockstep", required=True, help="the command")
    parser.add_argument("--folder", type=Path, required=True, help="where results are kept")
    parser.add_argument("--path", default="interp")
    parser.add_argument("--only", default="", metavar="REGEX", help="the tests whose names match")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="every Nth test")
    parser.add_argument("--resume", action="store_true", help="keep the results so far")
    parser.add_argument("--again", action="store_true", help="keep only the results that agree")
    parser.add_argument("--keep", action="store_true", help="keep the imported cases")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        tests = [test for test in load_tests(options.folder) if re.search(options.only, test.name)][
            :: options.every
        ]
    # The reference loads its ops at its first use, which no forked process should repeat.
    ReferenceEvaluator(onnx.helper.make_node("Neg", ["x"], ["y"]))

    file = options.folder / f"{options.path}.json"
    results = json.loads(file.read_text()) if file.exists() else {}
    if options.again:
        results = {name: result for name, result in results.items() if result[0] in (AGREE, FIXED)}
    keeps = options.resume or options.again
    pending = [test for test in tests if not (keeps and test.name in results)]
    for start in range(0, len(pending), BATCH):
        print(f"{start} of {len(pending)}", end="\r", file=sys.stderr)
        results |= run_batch(pending[start : start + BATCH], options)
        file.write_text(json.dumps(results, indent=0))
    return 1 if summarize({test.name: results[test.name] for test in tests}) else 0


if __name__ == "__main__":
    sys.exit(main())
