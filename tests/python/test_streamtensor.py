import os
import runpy

import numpy as np
import pytest
from mlir_programs import MATMUL, weighted, with_sequence

import lockstep
from streamtensor import passes
from streamtensor.ir import Module


def test_a_pass_changes_the_module_and_not_its_clone():
    module = Module.parse(MATMUL)
    before = module.clone()
    passes.apply_linalg_generalize_named_ops(module)
    assert "linalg.generic" in str(module) and "linalg.generic" not in str(before)
    assert str(Module.parse(str(module))) == str(module)
    assert lockstep.check(before, against=module).verdict == "agree"


def test_passes_on_functions_run_on_a_module():
    module = Module.parse(
        """func.func @main(%m: memref<8xi32>, %x: i32) -> i32 {
          affine.for %i = 2 to 8 step 2 { affine.store %x, %m[%i floordiv 1] : memref<8xi32> }
          affine.store %x, %m[0] : memref<8xi32>
          %y = affine.load %m[0] : memref<8xi32>
          return %y : i32
        }"""
    )
    passes.apply_affine_loop_normalize(module)
    passes.apply_affine_simplify_structures(module)
    passes.apply_affine_scalrep(module)
    assert "= 0 to 3 {" in str(module) and "affine.load" not in str(module)


def test_a_mistake_in_the_text_has_its_place():
    with pytest.raises(lockstep.InputError) as caught:
        Module.parse("\n\n  nonsense")
    assert caught.value.location == "<text>:3:3"


def test_a_failed_pass_leaves_the_module_as_it_was():
    module = Module.parse(
        with_sequence(
            """%g = transform.structured.generalize %op : (!transform.any_op) -> !transform.any_op
            %a, %b = transform.split_handle %g
                : (!transform.any_op) -> (!transform.any_op, !transform.any_op)"""
        )
    )
    before = str(module)
    with pytest.raises(lockstep.UnsupportedError, match="2 payloads") as caught:
        module.apply("transform-interpreter")
    assert str(module) == before
    name, line, _ = caught.value.location.split(":")
    assert name == "<module>" and "split_handle" in before.splitlines()[int(line) - 1]
    with pytest.raises(lockstep.InputError, match="no-such-pass"):
        module.apply("no-such-pass")


def test_a_crash_is_an_exception():
    # MLIR's parser recurses without a limit.
    with pytest.raises(lockstep.Error) as caught:
        Module.parse("module {" * 1_000_000)
    assert caught.value.kind in ("crash", "bad-input")


def test_weights_are_shared_and_layers_kept(tmp_path):
    source = weighted()
    inode = os.stat(source.path / "weights.safetensors").st_ino
    module = Module(source)
    del source
    passes.apply_linalg_generalize_named_ops(module)
    assert "dense_resource<fc.weight>" in str(module) and 'loc("fc")' in str(module)
    assert os.stat(module.to_program().file.with_name("weights.safetensors")).st_ino == inode
    for each in (module, module.save(tmp_path)):
        assert lockstep.run(each, [np.ones(4)]).outputs[0].tolist() == [1, 2, 3, 4]


@pytest.fixture(scope="module")
def example(root):
    return runpy.run_path(str(root / "examples/transformer/lower_block.py"))


def test_the_example_reaches_a_host_function(example):
    text = str(example["module"])
    for part in ("dataflow.task =", "dataflow.pragma", "dataflow.connectivity", "dataflow.launch"):
        assert part in text
    source = example["source"]
    report = lockstep.check(
        example["module"], source.inputs, expected=source.expected, paths=["rtl"], sets=0
    )
    assert report.verdict == "agree" and report.paths["rtl"].ran == "simulated"


def test_the_example_becomes_an_hls_project(example, tmp_path):
    compiled = lockstep.compile(example["module"], target="hls", output=tmp_path)
    assert "#pragma HLS dataflow" in (tmp_path / compiled.manifest["sources"][0]).read_text()
    report = example["on_hls"]
    assert report.verdict == "agree" and report.paths["hls"].cycles == report.estimate.cycles


def test_the_example_compiles_from_each_level(example, tmp_path):
    assert len({str(form) for form in example["levels"].values()}) == 7
    for level, form in example["levels"].items():
        compiled = lockstep.compile(form, target="rtl", output=tmp_path / level)
        assert (compiled.folder / "rtl" / f"{compiled.manifest['top']}.sv").is_file()


def test_planning_takes_named_ops():
    module = Module.parse(MATMUL)
    passes.apply_plan_tiles(module, dsp=32)
    assert "lockstep.unroll" in str(module)
    assert lockstep.check(Module.parse(MATMUL), against=module)
