"""Tensors through each way of running a program: once, interpreted, and in native code."""

import ml_dtypes
import numpy as np
import pytest
import torch
from mlir_programs import identity_text, program, sum_text, weighted

import lockstep

TYPES = ["2x3xf32", "4xbf16", "3xi1", "f64", "2xi8", "2xui16", "2xf16", "0xi32"]


def make(text, way):
    source = program(text)
    if way == "run":
        return lambda *inputs: tuple(lockstep.run(source, inputs).outputs)
    return lockstep.compile(source, None if way == "native" else way)


@pytest.fixture(scope="module", params=["run", "interp", "native"])
def identity(request):
    return make(identity_text(*(f"tensor<{each}>" for each in TYPES)), request.param)


def arrays():
    read_only = np.arange(6, dtype=np.float32).reshape(3, 2).T
    read_only.flags.writeable = False
    return [
        read_only,
        np.array([1.5, -0.0, np.inf, 2**-130], ml_dtypes.bfloat16),
        np.array([True, False, True]),
        np.float64(0.1),
        np.int8([-128, 0, 127, 0])[::2],
        np.uint16([65535, 1]),
        np.broadcast_to(np.float16(0.1), 2),
        np.zeros(0, np.int32),
    ]


def test_numpy_in_gives_numpy_out(identity):
    for given, found in zip(arrays(), identity(*arrays()), strict=True):
        assert (found.dtype, found.shape) == (given.dtype, given.shape)
        assert found.tobytes() == given.tobytes() and found.flags.writeable


def test_torch_in_gives_torch_out(identity):
    inputs = [
        torch.arange(6.0, requires_grad=True).reshape(3, 2).T,
        torch.tensor([[1.5, 0], [-3, 0], [1e30, 0], [7, 0]], dtype=torch.bfloat16)[:, 0],
        torch.tensor([True, False, True]),
        torch.tensor(0.1, dtype=torch.float64),
        torch.tensor([-128, 127], dtype=torch.int8),
        torch.tensor([65535, 1], dtype=torch.uint16),
        torch.tensor(0.1, dtype=torch.float16).expand(2),
        torch.zeros(0, dtype=torch.int32),
    ]
    for given, found in zip(inputs, identity(*inputs), strict=True):
        assert (found.dtype, found.tolist()) == (given.dtype, given.tolist())


def test_other_types_are_converted_if_no_value_changes(identity):
    inputs = arrays()
    inputs[0] = [[1, 2, 3], [4, 5, 6]]
    inputs[3] = 2
    inputs[4] = np.uint8([255, 1])
    inputs[5] = np.array([258, 1], ">u2")
    outputs = identity(*inputs)
    assert [outputs[n].tolist() for n in (0, 3, 4, 5)] == [inputs[0], 2.0, [-1, 1], [258, 1]]


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (np.zeros((3, 2), np.float32), r"wrong shape.*tensor<2x3xf32>.*\(3, 2\)"),
        (np.full((2, 3), 0.1), "holds float64.*cast=True"),
        (np.zeros((2, 3), np.complex64), "real numbers, found complex64"),
        ({"x": 1}, "real numbers, found dict"),
        ([[1], [2, 3]], "dense tensor"),
        (torch.zeros(2, 3).to_sparse(), "dense tensor"),
        (torch.zeros(2, 3, device="meta"), "dense tensor"),
    ],
)
def test_a_wrong_tensor_is_named(identity, value, message):
    with pytest.raises(lockstep.InputError, match=message) as caught:
        identity(value, *arrays()[1:])
    assert caught.value.location == "inputs[0]"


def test_dlpack_is_enough():
    class Foreign:
        array = np.ones((2, 3), np.float32)
        __dlpack__, __dlpack_device__ = array.__dlpack__, array.__dlpack_device__

    assert make(sum_text(), "interp")(Foreign(), Foreign()).sum() == 12


def test_cast_and_the_number_of_inputs():
    add = lockstep.compile(program(sum_text("1x")), cast=True, threads=1)
    assert add([0.1], [0.0]) == np.float32(0.1)
    with pytest.raises(lockstep.InputError, match="takes 2 inputs"):
        add([0.1])


def test_odd_widths_are_extended():
    assert make(sum_text("2x", "i4"), "native")([7, -3], [1, 1]).tolist() == [-8, -2]


def test_an_output_is_unsigned_if_the_case_expects_it_so():
    source = program(sum_text("1x", "i8"))
    for name in ("input_0", "input_1", "output_0"):
        np.save(source.path / name, np.uint8([0]))
    hundred = np.uint8([100])
    assert lockstep.compile(source)(hundred, hundred).tolist() == [200]
    assert lockstep.run(source, [hundred, hundred]).outputs[0].tolist() == [200]


def test_a_memref_is_an_output_and_the_callers_array_stays():
    double = make(
        """func.func @main(%m: memref<3xi32>) {
          linalg.add ins(%m, %m : memref<3xi32>, memref<3xi32>) outs(%m : memref<3xi32>)
          return
        }""",
        "native",
    )
    given = np.int32([1, 2, 3])
    first, second = double(given), double(10 * given)
    assert (given.tolist(), first.tolist(), second.tolist()) == ([1, 2, 3], [2, 4, 6], [20, 40, 60])


@pytest.mark.parametrize("target", [None, "aarch64"])
def test_a_compiled_folder_outlives_its_program(tmp_path, target):
    lockstep.compile(weighted(), target, output=tmp_path)
    assert lockstep.Compiled(tmp_path)(np.float32([1, 1, 1, -1])).tolist() == [1, 2, 3, -4]
