"""The exported folder, used with nothing of Lockstep's but its files."""

import shutil

import numpy as np
import pytest
from commands import ROOT, run
from cuda_support import EMULATE, export, matmul, padded_convolution, report_of


def launcher_from(manifest):
    """C++ that gives each buffer an allocation of its own, and makes the launches."""
    lines = ["#include <cuda_runtime.h>"]
    for kernel, count in {
        each["kernel"]: len(each["arguments"]) for each in manifest["launches"]
    }.items():
        lines.append(f'extern "C" void {kernel}({", ".join(["char *"] * count)});')
    lines.append("int main() {")
    for role in ("inputs", "outputs", "weights", "workspace"):
        for buffer in manifest[role]:
            name, size = buffer["name"], buffer["bytes"]
            lines.append(f"char *{name}; cudaMalloc(&{name}, {size});")
            if role in ("inputs", "weights"):
                file = manifest["weights_file"] if role == "weights" else f"{name}.bin"
                lines.append(
                    f'{{ FILE *f = fopen("{file}", "rb"); fseek(f, {buffer.get("offset", 0)}, 0); '
                    f"if (!fread({name}, {size}, 1, f)) return 1; }}"
                )
    for launch in manifest["launches"]:
        values = [f"{each['buffer']} + {each['offset']}" for each in launch["arguments"]]
        grid, block = (str(tuple(launch[key])) for key in ("grid", "block"))
        lines.append(
            f"{{ char *values[] = {{{', '.join(values)}}}; void *arguments[{len(values)}]; "
            f"for (int i = 0; i < {len(values)}; ++i) arguments[i] = values + i; "
            f"if (cudaLaunchKernel({launch['kernel']}, dim3{grid}, dim3{block}, arguments, 0, 0)) "
            "return 2; }"
        )
    for buffer in manifest["outputs"]:
        name = buffer["name"]
        lines.append(f'fwrite({name}, {buffer["bytes"]}, 1, fopen("{name}.bin", "wb"));')
    return "\n".join([*lines, "}"])


def launch_by_manifest(out, manifest):
    """Leaves the outputs in files, and gives the inputs, which are small whole numbers."""
    random = np.random.default_rng(0)
    inputs = [random.integers(-3, 4, each["shape"]).astype("f4") for each in manifest["inputs"]]
    for number, each in enumerate(inputs):
        each.tofile(out / f"input_{number}.bin")
    (out / "launcher.cpp").write_text(launcher_from(manifest))
    run(*EMULATE, "launcher.cpp", "-xc++", "kernels.cu", "-o", "launcher", folder=out)
    run("./launcher", folder=out)
    return inputs


def test_the_manifest_is_enough_to_run_winograd(tmp_path):
    out, manifest = export(padded_convolution(2, 18, 3, 16, "f32"), tmp_path, "--winograd")
    kernels = " ".join(launch["kernel"] for launch in manifest["launches"])
    for name in ("filter_transform", "input_transform", "product", "inverse_transform"):
        assert f"winograd_{name}" in kernels
    for buffer in manifest["workspace"]:
        assert buffer["bytes"] == 4 * np.prod(buffer["shape"]) and buffer["dtype"] == "f32"
        assert buffer["offset"] + buffer["bytes"] <= manifest["workspace_bytes"]

    x, w = launch_by_manifest(out, manifest)
    framed = np.pad(x, [(0, 0), (1, 1), (1, 1), (0, 0)])
    expected = sum(framed[:, i : i + 18, j : j + 18] @ w[i, j] for i in range(3) for j in range(3))
    # Every constant of the transforms is whole, so small integers stay exact.
    assert np.array_equal(np.fromfile(out / "output_0.bin", "f4").reshape(expected.shape), expected)


@pytest.mark.skipif(not shutil.which("ptxas"), reason="the CUDA toolkit is optional")
def test_a_tuned_schedule_exports_a_manifest_that_drives_its_launches(tmp_path):
    program, schedule = matmul(96, 40, 96), tmp_path / "tuned.mlir"
    report = report_of(
        "tune", program, tmp_path, "--target=cuda", "-o", schedule, LOCKSTEP_CUDA="emulated"
    )
    assert report["tuning"]["best"] < report["tuning"]["default"]
    _, default = export(program, tmp_path)
    out, manifest = export(program, tmp_path, "--schedule", schedule)
    assert manifest["launches"] != default["launches"]
    a, b = launch_by_manifest(out, manifest)
    assert np.array_equal(np.fromfile(out / "output_0.bin", "f4"), (a @ b).ravel())


CALLER = """
#include "program.h"
int main() {
  alignas(16) float a[6] = {1, 2, 3, 4, 5, 6}, b[6] = {1, 0, 0, 1, 1, 1}, c[4];
  int64_t shapes[3][2] = {{2, 3}, {3, 2}, {2, 2}}, strides[2] = {1, 3};
  float *data[] = {a, b, c};
  for (int fault = 0; fault < 7; ++fault) {
    DLTensor all[3] = {};
    for (int i = 0; i < 3; ++i) {
      all[i].data = data[i], all[i].ndim = 2, all[i].shape = shapes[i], all[i].dtype = {2, 32, 1};
      all[i].device.device_type = decltype(all[i].device.device_type)(fault == 1 ? 1 : 2);
    }
    all[1].dtype.bits = fault == 2 ? 16 : 32;
    all[1].shape = shapes[fault == 3 ? 0 : 1];
    all[1].strides = fault == 4 ? strides : nullptr;
    all[2].byte_offset = fault == 5 ? 4 : 0;
    const DLTensor *list[] = {all, all + 1, all + 2};
    const char *message = lockstep_main_dlpack(list, fault == 6 ? 2 : 3, nullptr, nullptr, nullptr);
    message ? puts(message) : printf("%g %g %g %g\\n", c[0], c[1], c[2], c[3]);
  }
  puts(cudaGetErrorString(lockstep_main(a, b + 1, c, nullptr, nullptr, nullptr)));
}
"""


def test_the_entries_check_their_tensors(tmp_path):
    out, _ = export(matmul(2, 3, 2), tmp_path)
    (out / "caller.cpp").write_text(CALLER)
    sources = ["caller.cpp", "-xc++", "program.cu", "kernels.cu"]
    run(*EMULATE, "-Wall", "-Werror", "-Wno-unknown-pragmas", *sources, "-o", "caller", folder=out)
    assert run("./caller", folder=out).splitlines() == [
        "4 5 10 11",
        "input_0 must be on a CUDA device, and is on the CPU",
        "input_1 must have elements of f32, and has float16",
        "input_1 must have the shape [3, 2], and has [2, 3]",
        "input_1 must be row-major, and has the strides [1, 3]",
        "output_0 must have data that is aligned to 16 bytes",
        "the program takes 3 tensors, and was given 2",
        "invalid argument",
    ]


def test_cmake_builds_the_example_without_a_toolkit(tmp_path):
    digits = ROOT / "examples/digits"
    out, _ = export(digits, tmp_path)
    run("cmake", "-S", out, "-B", tmp_path / "build", "-G", "Ninja", "-DLOCKSTEP_EMULATE=ON")
    run("cmake", "--build", tmp_path / "build")
    np.load(digits / "input_0.npy").tofile(out / "x.bin")
    run(tmp_path / "build/main", "1", "x.bin", "y.bin", "weights.bin", folder=out)
    assert (out / "y.bin").read_bytes() == np.load(digits / "output_0.npy").tobytes()


def test_with_a_gpu_both_routes_run_through_nvcc(tmp_path):
    """The driver and the toolkit are stand-ins, which log what they are asked."""
    tools = tmp_path / "toolkit/bin"
    tools.mkdir(parents=True)
    log = tmp_path / "log"
    scripts = {
        "nvidia-smi": "echo 'GPU 0: a stand-in'",
        "nvcc": f"""echo "nvcc $*" >> {log}
for output; do :; done
{" ".join(EMULATE)} -xc++ main.cu program.cu kernels.cu -o "$output.emulated"
cat > "$output" <<'END'
#!/bin/sh
echo "main $1" >> {log}
[ "$1" != --ptx ] || shift 2
"$0.emulated" "$@"
END
chmod +x "$output"
""",
    }
    for name, text in scripts.items():
        (tools / name).write_text(f"#!/bin/sh\n{text}")
        (tools / name).chmod(0o755)
    flags = ["--path", "cuda", "--sets", "1", "--arch", "sm_90"]
    environment = {"PATH": f"{tools}:/usr/bin:/bin", "CUDA_HOME": "", "LOCKSTEP_CUDA": "device"}
    report = report_of("check", matmul(5, 7, 3, "i32"), tmp_path, *flags, **environment)
    assert (report["verdict"], report["paths"]["cuda"]["ran"]) == ("agree", "device")
    build, *runs = log.read_text().splitlines()
    assert "--fmad=false" in build and "-arch=sm_90" in build and runs == ["main 1", "main --ptx"]
