import pytest
from cuda_programs import CORE_TYPES, scheduled_program
from cuda_support import export, matmul, padded_convolution, report_of


@pytest.mark.parametrize("seed", range(4))
def test_any_schedule_gives_the_same_results(seed, tmp_path):
    report = report_of("check", scheduled_program(seed), tmp_path, "--path", "cuda", "--sets", "2")
    assert report["verdict"] == "agree"


@pytest.mark.parametrize("element", ["f32", "f16"])
def test_the_large_matmul_is_coalesced_and_free_of_conflicts(element, tmp_path):
    _, manifest = export(matmul(4096, 4096, 4096, element), tmp_path)
    (launch,) = manifest["launches"]
    # The same kernel, with fewer blocks and steps.
    attribute = f"{{lockstep.gpu_schedule = {launch['schedule']}}}"
    smaller = matmul(256, 128, 256, element, attributes=attribute)
    (counts,) = report_of("run", smaller, tmp_path, "--path", "cuda", "--gpu-counts")["gpu_counts"]
    for moves in (counts["global_loads"], counts["global_stores"]):
        assert moves["transactions"] == moves["least_transactions"] > 0
    assert counts["bank_conflicts"] == 0 < counts["shared_requests"]
    assert counts["multiplies"] == 256 * 128 * 256 and counts["uses_per_load"] >= 32


@pytest.mark.parametrize(("factor", "total"), CORE_TYPES)
def test_a_large_matmul_takes_the_tensor_cores(factor, total, tmp_path):
    out, _ = export(matmul(1024, 1024, 1024, factor, total), tmp_path)
    assert "mma.sync.aligned" in (out / "kernels.ptx").read_text()


def test_a_padded_convolution_is_one_kernel_on_tensor_cores(tmp_path):
    program = padded_convolution(2, 10, 32, 24, "f16")
    out, manifest = export(program, tmp_path, "--keep")
    assert len(manifest["launches"]) == 1 and manifest["workspace_bytes"] == 0
    assert "mma.sync.aligned.m16n8k16" in (out / "kernels.ptx").read_text()
    report = report_of("check", program, tmp_path, "--compiled", out, "--sets", "2")
    assert report["verdict"] == "agree" and report["intrinsics"][0]["name"] == "mma.f16.f16"
    assert "cuda: these routes ran: CUDA C++, LLVM" in report["notes"]


def test_more_batches_than_a_grid_has_rows(tmp_path):
    a, c = "tensor<70000x2x2xi32>", "tensor<70000x2x2xi32>"
    program = f"""func.func @main(%a: {a}, %b: {a}) -> {c} {{
      %c = linalg.batch_matmul ins(%a, %b : {a}, {a}) outs(%a : {c}) -> {c}
      return %c : {c}
    }}"""
    assert (
        report_of("check", program, tmp_path, "--path", "cuda", "--sets", "1")["verdict"] == "agree"
    )
