"""The host program, linked to the stand-in for XRT, on the simulation of each target."""

import json
import re
import shutil

import numpy as np
import pytest
from commands import LOCKSTEP, ROOT, run
from projects import (
    ELEMENTS,
    TARGETS,
    Project,
    elements_tensors,
    layers_case,
    save_case,
    write_board,
)


@pytest.fixture(scope="module", params=TARGETS)
def elements(request, tmp_path_factory):
    project = Project(ELEMENTS, request.param, tmp_path_factory.mktemp("elements") / "a project")
    project.make("simulated")
    return project


@pytest.fixture(scope="module", params=TARGETS)
def layers(request, tmp_path_factory):
    """On a KV260 with no room for the weights, and so slow that a millisecond is 1,000 cycles."""
    folder = tmp_path_factory.mktemp("layers")
    board = write_board(folder / "board.toml", "kv260", bram=8, uram=0, clock_mhz=1)
    case = layers_case(folder / "case")
    return Project(case, request.param, folder / "project", "--board", board, "--dsp", 8)


@pytest.fixture
def case(tmp_path):
    return save_case(tmp_path / "case", *elements_tensors())


def test_outputs_are_unpacked_as_numpy_has_them(elements, case, tmp_path):
    output = elements.host("--case", case, "-o", tmp_path / "found")
    assert output.count("agrees, exactly") == 4
    for number, expected in enumerate(elements_tensors()[1]):
        found = np.load(tmp_path / f"found/output_{number}.npy")
        assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
        assert found.tobytes() == expected.tobytes()


def test_the_cycles_are_the_estimate(elements, case):
    estimate = json.loads(run("sh", "-c", '"$0" estimate "$1" --json - 2>&-', LOCKSTEP, ELEMENTS))
    assert f"done: {estimate['estimate']['cycles']}\n" in elements.host("--case", case)


def test_raw_files(elements, tmp_path):
    inputs, outputs = elements_tensors()
    # The spare bits of a raw element may hold its sign, or zeros.
    inputs[0][0] &= 15
    flags = []
    for number, tensor in enumerate(inputs):
        tensor.tofile(tmp_path / f"{number}.bin")
        flags += ["--input", tmp_path / f"{number}.bin"]
    assert "output_0 was not compared" in elements.host(*flags, "--raw", "-o", tmp_path)
    for number, expected in enumerate(outputs):
        assert (tmp_path / f"output_{number}.bin").read_bytes() == expected.tobytes()


def test_other_widths_and_orders(elements, case):
    x, mask, floats, _ = elements_tensors()[0]
    save_case(case, [np.asfortranarray(x, ">i8"), mask.astype(np.int32), floats.astype(">f4")], [])
    assert elements.host("--case", case).count("agrees, exactly") == 4


def test_a_wrong_expected_output_fails(elements, case):
    chosen, signs, negated, _ = elements_tensors()[1]
    right, chosen[1, 2] = chosen[1, 2], -5
    negated[0] += 0.5
    save_case(case, [], [chosen, signs, negated])
    output = elements.host("--case", case, exits=1)
    assert f"output_0 disagrees: 1 of 15 elements differ; [1, 2] is {right}, and -5 was" in output
    assert "output_1 agrees, exactly" in output
    assert "output_2 disagrees: 1 of 4 elements differ; [0] is -1.5, and -1 was" in output
    assert "output_2 disagrees" in elements.host("--case", case, "--tolerance", 0.004, exits=1)
    output = elements.host("--case", case, "--tolerance", 0.006, exits=1)
    assert "output_2 agrees, within the tolerance" in output and "output_0 disagrees" in output


@pytest.mark.parametrize(
    ("number", "contents", "cause"),
    [
        (0, np.full((3, 5), 16, np.int8), "the value at position 0 does not fit i4"),
        (0, np.full((3, 5), -9, np.int8), "the value at position 0 does not fit i4"),
        (0, np.full((3, 5), 8, np.int32), "the value at position 0 does not fit i4"),
        (1, np.full((3, 5), 2, np.uint8), "the value at position 0 does not fit i1"),
        (0, np.zeros((5, 3), np.int8), "shape (5, 3), and input_0 needs its i1 of shape (3, 5)"),
        (2, np.zeros(4), "holds NumPy's f8 of shape (4), and input_2 needs its f4"),
        (0, b"not an array", "is not a NumPy file"),
        (0, b"\x93NUMPY\x02\x00\xff\xff\xff\xff{", "is cut short"),
        (0, b"\x93NUMPY\x01\x00\x02\x00{}", "has no 'descr':"),
    ],
)
def test_bad_files(elements, case, number, contents, cause):
    file = case / f"input_{number}.npy"
    if isinstance(contents, bytes):
        file.write_bytes(contents)
    else:
        np.save(file, contents)
    output = elements.host("--case", case, exits=2)
    assert output.startswith(f"error: {file}: ") and cause in output


def test_bad_options(elements, case, tmp_path):
    assert "input_0: i4 of shape (3, 5)" in elements.host("--help")
    for flags, code, cause in [
        (["--input", case / "input_0.npy"], 2, "has 4 inputs, and got files for 1"),
        (["--expect", case / "output_0.npy"], 2, "has 4 outputs, and got files for 1"),
        (["--timeout-ms", 0], 2, "--timeout-ms needs a whole number from 1"),
        (["--device"], 2, "--device needs a value"),
        (["--fast"], 2, "there is no option '--fast'"),
        (["-o", case / "input_0.npy"], 2, "cannot be made a folder"),
        (["--files", tmp_path], 2, ".xclbin: is missing"),
        (["--device", 1], 3, "XRT: there is no device 1"),
    ]:
        assert cause in elements.host("--case", case, *flags, exits=code)


def test_the_stand_in_heeds_the_connectivity(elements, case, tmp_path):
    copy = tmp_path / "copy"
    shutil.copytree(elements.folder, copy, symlinks=True)
    (binary,) = (copy / "build/simulated").glob("*.xclbin")
    binary.write_text(re.sub(r"sp=.*\n", "", binary.read_text(), count=1))
    assert "no memory channel" in elements.host("--case", case, "--files", binary.parent, exits=3)


@pytest.mark.parametrize("target", TARGETS)
def test_streams(target, case, tmp_path):
    project = Project(ELEMENTS, target, tmp_path / "project", "--io", "stream")
    assert len(project.binaries[0]["movers"]) == 8
    assert project.make("simulate", f"ARGS=--case {case}").count("agrees, exactly") == 4


def simulate_layers(layers, flags="", exits=0):
    return layers.make("simulate", f"ARGS=--case ../case {flags}", exits=exits)


def test_kernels_weights_and_a_host_step_on_aarch64(layers):
    assert ["kernel" in step for step in layers.manifest["steps"]] == [True, False, True]
    assert len(layers.manifest["weights"]) == 2
    output = simulate_layers(layers)
    assert output.count("simulated: done") == 2 and "output_0 agrees, exactly" in output
    assert "AArch64" in run("readelf", "--file-header", layers.folder / "build/simulated/host")


def test_the_simulation_has_only_the_weights_that_the_host_uploads(layers):
    weights = layers.folder / "weights.bin"
    packed = weights.read_bytes()
    try:
        weights.write_bytes(packed[:-1] + bytes([packed[-1] ^ 1]))
        assert "output_0 disagrees" in simulate_layers(layers, exits=2)
        case = layers.folder.parent / "case"
        checked = run(LOCKSTEP, "check", case, "--compiled", layers.folder, exits=2)
        assert "weights.bin: differs from 'bench/weight_1.hex'" in checked
        weights.write_bytes(packed[:-1])
        assert "weights.bin: is cut short" in simulate_layers(layers, exits=2)
    finally:
        weights.write_bytes(packed)


def test_a_slow_kernel_times_out(layers):
    longest = max(map(int, re.findall(r"done: (\d+)", simulate_layers(layers)))) // 1000
    assert "agrees" in simulate_layers(layers, f"--timeout-ms {longest + 1}")
    output = simulate_layers(layers, f"--timeout-ms {longest}", exits=2)
    assert f"did not finish within {longest} ms" in output and "Error 1" in output


@pytest.mark.parametrize("target", TARGETS)
def test_a_deadlock_times_out(target, tmp_path):
    text = (ROOT / "tests/lit/hardware/Inputs/diamond.mlir").read_text()
    program = tmp_path / "diamond.mlir"
    unrolled = "lockstep.unroll = array<i64: 1, 1>, iterator_types"
    program.write_text(text.replace("iterator_types", unrolled))
    project = Project(program, target, tmp_path / "project", "--fifo-depth", 2)
    project.make("simulated")
    output = project.host("--case", save_case(tmp_path, [np.ones((2, 32), np.int32)], []), exits=1)
    assert "simulated: deadlock" in output
    assert f"did not finish within {project.binaries[0]['timeout_ms']} ms" in output
