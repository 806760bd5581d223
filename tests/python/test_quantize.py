"""Quantizing hand-written MLIR: the numbers, the calibration data, and the scales' round trip."""

import json
import subprocess

import numpy as np
import pytest

import lockstep

RANDOM = np.random.default_rng(0)
WEIGHTS = RANDOM.normal(size=(3, 5)).astype(np.float32)
WEIGHTS[1] = 0
DATA = RANDOM.normal(size=(41, 5)).astype(np.float32)


def dense(weights=WEIGHTS, activation="arith.maximumf %y, %zero"):
    """Its contraction has no name, puts the weight first and transposes the result."""
    return f"""
func.func @main(%x: tensor<4x5xf32>) -> tensor<4x3xf32> {{
  %w = arith.constant dense<"0x{weights.tobytes().hex()}"> : tensor<3x5xf32>
  %start = arith.constant dense<0.25> : tensor<4x3xf32>
  %zero = arith.constant 0.0 : f32
  %sums = linalg.generic {{
      indexing_maps = [affine_map<(k, n, m) -> (n, k)>, affine_map<(k, n, m) -> (m, k)>,
                       affine_map<(k, n, m) -> (m, n)>],
      iterator_types = ["reduction", "parallel", "parallel"]}}
      ins(%w, %x : tensor<3x5xf32>, tensor<4x5xf32>) outs(%start : tensor<4x3xf32>) {{
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %product = arith.mulf %a, %b : f32
    %next = arith.addf %product, %sum : f32
    linalg.yield %next : f32
  }} -> tensor<4x3xf32> loc("fc")
  %result = linalg.map ins(%sums, %sums : tensor<4x3xf32>, tensor<4x3xf32>)
      outs(%start : tensor<4x3xf32>) (%y: f32, %z: f32, %old: f32) {{
    %value = {activation} : f32
    linalg.yield %value : f32
  }} loc("act")
  return %result : tensor<4x3xf32>
}}"""


def exact(x):
    return np.maximum(x @ WEIGHTS.T + 0.25, 0)


def write(folder, text):
    (folder / "dense.mlir").write_text(text)
    return folder / "dense.mlir"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return write(tmp_path_factory.mktemp("float"), dense())


@pytest.fixture(scope="module")
def quantized(program):
    return lockstep.quantize(program, DATA)


def test_the_integers_are_what_the_documented_rounding_gives(quantized):
    given, result = quantized.quantization.inputs[0], quantized.quantization.outputs[0]
    assert given.scale == pytest.approx((DATA.max() - DATA.min()) / 255)
    steps = np.maximum(np.abs(WEIGHTS).max(1, keepdims=True), 1e-9).astype(np.float64) / 127
    weights = np.rint(WEIGHTS / steps) * steps
    # The extremes too, where a sum that is too narrow would wrap.
    codes = np.array([[127] * 5, [-128] * 5, [1, -2, 30, 4, -50], [given.zero_point] * 5], np.int8)
    sums = (codes.astype(np.float64) - given.zero_point) * given.scale @ weights.T + 0.25
    (actual,) = lockstep.run(quantized, [codes]).outputs
    assert actual.dtype == np.int16
    assert np.abs(actual - np.maximum(sums, 0) / result.scale).max() < 0.75


def test_the_report_gives_the_errors_that_a_user_would_measure(program):
    quantized = lockstep.quantize(program, DATA[:40])
    with lockstep.compile(quantized, "interp") as function:
        errors = np.concatenate([function(x) - exact(x) for x in DATA[:40].reshape(10, 4, 5)])
    report = quantized.report
    relative = np.linalg.norm(errors) / np.linalg.norm(exact(DATA[:40]))
    assert report.runs == 10
    assert report.outputs[0].error == pytest.approx(relative, rel=1e-3)
    assert report.outputs[0].max_error == pytest.approx(np.abs(errors).max(), rel=1e-3)
    assert [layer.name for layer in report.layers] == ["(input 0)", "fc", "act"]
    assert all(0 < layer.error < 0.02 for layer in report.layers)
    assert report.layers[0].saturation == 0
    assert json.loads(report.to_json())["layers"][1]["weights"] == "int8"
    assert "weight error" in str(report)


def test_a_percentile_clips_outliers_and_the_report_counts_them(program):
    data = DATA[:40].copy()
    data[0, 0] = 1000
    quantized = lockstep.quantize(program, data, percentile=99.4)
    assert quantized.quantization.inputs[0].scale < 8 / 255
    assert 1 / 200 <= quantized.report.layers[0].saturation <= 2 / 200


def test_scales_survive_saving_and_compiling(quantized, tmp_path):
    loaded = lockstep.load(quantized.save(tmp_path / "case"))
    assert loaded.quantization == quantized.quantization
    assert (tmp_path / "case/weights.safetensors").exists()
    assert loaded.expected[0].dtype == np.int16
    lockstep.compile(loaded, output=tmp_path / "code")
    function = lockstep.Compiled(tmp_path / "code")
    # Whole numbers too are floats to be quantized, though they would convert exactly.
    x = np.rint(DATA[:4]).clip(-1, 1)
    assert function(x) == pytest.approx(exact(x), abs=0.06)
    integers = function(loaded.quantize_inputs(x))
    assert integers.dtype == np.int16
    assert np.array_equal(loaded.dequantize_outputs(integers), function(x))
    assert np.array_equal(lockstep.run(loaded, [x]).outputs[0], function(x))
    assert lockstep.check(loaded, [x], expected=[integers], paths="interp").verdict == "agree"


def test_what_a_quantized_program_cannot_take_is_refused(quantized, program):
    with pytest.raises(lockstep.InputError, match="integers of its own"):
        lockstep.check(quantized, [DATA[:4]], expected=[exact(DATA[:4])])
    for call in (quantized.quantize_inputs, lambda x: lockstep.run(quantized, [x])):
        with pytest.raises(lockstep.InputError, match="NaN"):
            call(np.full((4, 5), np.nan))
    with pytest.raises(lockstep.InputError, match="no floats"):
        lockstep.quantize(quantized)
    with pytest.raises(lockstep.InputError, match="no scales"):
        lockstep.load(program).quantize_inputs(DATA[:4])


def test_per_token_scales_follow_each_row(program):
    quantized = lockstep.quantize(program, activations="per-token")
    assert quantized.quantization is None
    x = DATA[:4] * np.array([[1e-3], [1], [1e4], [0]], np.float32)
    (actual,) = lockstep.run(quantized, [x]).outputs
    assert (np.abs(actual - exact(x)).max(1) <= 0.03 * np.abs(x).max(1)).all()


@pytest.mark.parametrize(
    "shape", [iter, lambda x: [(each,) for each in np.array_split(x, 3)], lambda x: x.astype(float)]
)
def test_calibration_data_comes_in_any_batching(program, quantized, shape):
    assert lockstep.quantize(program, shape(DATA)).quantization == quantized.quantization


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"calibration": []}, "no sample"),
        ({"calibration": DATA[:0]}, "no sample"),
        ({"calibration": None}, "needs data for each"),
        ({"calibration": [DATA, DATA.T]}, r"calibration\[1\].*has the shape \(5, 41\)"),
        ({"calibration": [(DATA, np.arange(41))]}, "leave out any labels"),
        ({"calibration": np.where(DATA[7, 2] == DATA, np.nan, DATA)}, r"nan at \(7, 2\)"),
        ({"calibration": np.ones((8, 5))}, "every number in the calibration data is 1"),
        ({"weight_bits": 5}, "8 or 4 bits"),
        ({"group_size": -1}, "group's size"),
        ({"activations": "dynamic"}, "'static' or 'per-token'"),
        ({"percentile": 0.999}, "percentile"),
        ({"half": "fc"}, "no f16 weights"),
        ({"activations": "per-token", "exclude": "*"}, "every layer"),
    ],
)
def test_bad_data_and_options_are_refused(program, options, message):
    with pytest.raises(lockstep.InputError, match=message):
        lockstep.quantize(program, **{"calibration": DATA, **options})


@pytest.mark.parametrize(
    ("text", "layer", "message"),
    [
        (dense(activation="math.log %y"), "act", "infinite or NaN"),
        (dense(WEIGHTS + np.float32(np.inf)), "fc", "NaN or an infinity"),
        (
            dense(activation="math.powf %y, %old").replace("<0.25>", f"<{[[1.0, 2.0, 3.0]] * 4}>"),
            "act",
            "'math.powf'.* no integer form; use per-token",
        ),
    ],
    ids=["range", "weight", "op"],
)
def test_what_cannot_be_integer_is_refused_with_its_layer(tmp_path, text, layer, message):
    with pytest.raises(lockstep.Error, match=message) as caught:
        lockstep.quantize(write(tmp_path, text), DATA)
    assert caught.value.layer == layer


def test_the_command_replaces_only_its_own_results(program, quantized, tmp_path):
    def command(folder, data="stack.npy"):
        words = ["lockstep", "quantize", program, "--calibration", tmp_path / data, "-o", folder]
        return subprocess.run(words, capture_output=True, text=True, check=False)

    np.save(tmp_path / "stack.npy", np.resize(DATA, (11, 4, 5)))
    np.save(tmp_path / "wrong.npy", DATA.T)
    assert [command(tmp_path / "out").returncode for _ in range(2)] == [0, 0]
    assert lockstep.load(tmp_path / "out").quantization == quantized.quantization
    assert "has the shape (5, 41)" in command(tmp_path / "out", "wrong.npy").stderr

    (tmp_path / "program.mlir").write_text("mine")
    refused = command(tmp_path)
    assert (refused.returncode, (tmp_path / "program.mlir").read_text()) == (2, "mine")
    assert "would overwrite" in refused.stderr
