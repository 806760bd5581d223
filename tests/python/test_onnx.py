"""ONNX models, from Python and from the command. ONNX Runtime gives every expected value."""

import json
import os
import re
import subprocess

import numpy as np
import onnx
import pytest
from onnx import numpy_helper, parser
from onnxruntime import quantization

import lockstep
from lockstep.importers.from_onnx import ImportNote

RANDOM = np.random.default_rng(0)


def model_of(text, opset=21, **weights):
    """A weight is given as its array or its shape. Each node takes the name of its result."""
    model = parser.parse_model(
        f'<ir_version: 10, opset_import: ["": {opset}, "mine": 1]>\ng {text}'
    )
    for name, value in weights.items():
        array = (
            RANDOM.normal(0, 0.4, value).astype(np.float32) if isinstance(value, tuple) else value
        )
        model.graph.initializer.append(numpy_helper.from_array(array, name))
    for node in model.graph.node:
        node.name = node.output[0]
    return model


def network():
    return model_of(
        """(float[n, 3, 12, 12] x) => (float[n, 5] y) {
            conv1 = Conv<pads = [1, 1, 1, 1]>(x, w1, b1)
            relu1 = Relu(conv1)
            pool = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(relu1)
            conv2 = Conv<group = 2>(pool, w2)
            relu2 = Relu(conv2)
            flat = Flatten(relu2)
            y = Gemm<transB = 1>(flat, w3, b3)
        }""",
        w1=(8, 3, 3, 3),
        b1=(8,),
        w2=(4, 4, 3, 3),
        w3=(5, 64),
        b3=(5,),
    )


def residual_network():
    return model_of(
        """(float[n, 3, 12, 12] x) => (float[n, 16] y) {
            a = Conv<strides = [2, 2]>(x, w1, b1)
            gate = Sigmoid(a)
            b = Conv<pads = [1, 1, 1, 1]>(gate, w2)
            sum = Add(a, b)
            both = Concat<axis = 1>(sum, gate)
            mean = GlobalAveragePool(both)
            y = Flatten(mean)
        }""",
        w1=(8, 3, 3, 3),
        b1=(8,),
        w2=(8, 8, 3, 3),
    )


def image(batch=2):
    return np.random.default_rng(batch).uniform(-1, 1, (batch, 3, 12, 12)).astype(np.float32)


def assert_agrees(program, path="interp"):
    report = lockstep.check(program, paths=sorted({"interp", path}), sets=0)
    assert report.verdict == "agree", report
    assert all(each is not None for each in program.expected)


def command(*arguments, **environment):
    done = subprocess.run(
        ["lockstep", *map(str, arguments), "--json", "-"],
        capture_output=True,
        text=True,
        env=os.environ | environment,
    )
    return done.returncode, json.loads(done.stdout), done.stderr


def test_a_network_keeps_its_names_and_agrees():
    program = lockstep.from_onnx(network().SerializeToString(), [image()])
    text = program.file.read_text()
    assert "dense_resource<w1>" in text and 'loc("conv2")' in text
    assert_agrees(program, "x86" if os.uname().machine == "x86_64" else "aarch64")


MODELS = {
    "old opset": (
        9,
        """(float[1, 2, 3, 4] x) => (float[1, 2, 4, 6] y) <float[4] s = {1, 1, 2, 2}> {
            a = Slice<starts = [1, 1], ends = [3, 9], axes = [2, 3]>(x)
            b = Clip<min = -0.5, max = 0.5>(a)
            c = Upsample<mode = "linear">(b, s)
            y = Softmax<axis = 2>(c)
        }""",
    ),
    "shapes that are computed": (
        17,
        """(float[2, 6] x) => (float[3, 2, 2] y) <int64[2] rest = {-1, 2}, int64 zero = {0}> {
            rows = Shape<end = 1>(x)
            shape = Concat<axis = 0>(rows, rest)
            a = Reshape(x, shape)
            b = CumSum<reverse = 1>(a, zero)
            y = Transpose<perm = [1, 0, 2]>(b)
        }""",
    ),
    "token ids": (
        21,
        """(int64[2, 40] ids) => (float[2, 40] y) <float[3] table = {1, 2, 4}> {
            narrow = Cast<to = 6>(ids)
            y = Gather(table, narrow)
        }""",
    ),
    "a saturated sigmoid": (
        21,
        "(float[50] x) => (float[50] y) <float k = {15}> { a = Mul(x, k) y = Sigmoid(a) }",
    ),
    "unsigned integers": (
        21,
        "(uint8[9] a, uint8[9] b) => (uint8[9] y, bool[9] z) { y = Max(a, b) z = Less(a, b) }",
    ),
    "windows": (
        21,
        """(float[1, 2, 5, 6] x, float[2, 3, 3, 2] w) => (float[n, c, h, v] y) {
            a = ConvTranspose<strides = [2, 3], pads = [1, 0, 0, 1], group = 2>(x, w)
            y = AveragePool<kernel_shape = [3, 2], strides = [2, 2], ceil_mode = 1,
                            pads = [1, 0, 1, 0]>(a)
        }""",
    ),
    "a loop and a branch": (
        21,
        """(float[4] x, bool c) => (float[4] y) <int64 trips = {3}, bool go = {1}> {
            y = Loop(trips, go, x) <body = b (int64 i, bool on, float[4] s)
                                           => (bool more, float[4] t) {
                more = Identity(on)
                t = If(c) <then_branch = p () => (float[4] u) { u = Mul(s, x) },
                           else_branch = q () => (float[4] v) { v = Add(s, x) }>
            }>
        }""",
    ),
}


@pytest.mark.parametrize("name", MODELS)
def test_small_models_agree(name):
    opset, text = MODELS[name]
    assert_agrees(lockstep.from_onnx(model_of(text, opset)))


def test_open_extents_take_a_stated_default():
    model = model_of(
        "(float[n, t] a, float[n, t] b) => (float[n, t] y) { y = Concat<axis = 1>(a, b) }"
    )
    with pytest.warns(ImportNote, match="n = 1, t = 16"):
        assert lockstep.from_onnx(model).expected[0].shape == (1, 32)
    assert lockstep.from_onnx(model, shapes={"b": (3, 2)}).expected[0].shape == (3, 4)
    with pytest.raises(lockstep.InputError, match=r"'b' has the shape \[n=3, t=2\]"):
        lockstep.from_onnx(model, shapes={0: (3, 2), 1: (4, 2)})


def test_an_input_that_decides_a_shape_is_fixed_and_asserted():
    model = model_of("(float[6] x, int64[2] shape) => (float[a, b] y) { y = Reshape(x, shape) }")
    with pytest.raises(lockstep.UnsupportedError, match="depends on the value of 'shape'"):
        lockstep.from_onnx(model)
    x = np.arange(6, dtype=np.float32)
    with pytest.warns(ImportNote, match="holds only for the given shape"):
        program = lockstep.from_onnx(model, [x, np.array([2, 3])])
    assert_agrees(program)
    with pytest.raises(lockstep.RunError, match=r"imported for shape = \[2, 3\]"):
        lockstep.run(program, [x, np.array([3, 2])])


@pytest.mark.parametrize(
    ("call", "op", "cause"),
    [("NonZero(x)", "NonZero", "depends on the data"), ("mine.Twist(x)", "Twist", "domain 'mine'")],
)
def test_an_op_that_cannot_be_imported_is_named(call, op, cause):
    with pytest.raises(lockstep.UnsupportedError, match=f"{op} in node 'odd'.*{cause}") as caught:
        lockstep.from_onnx(model_of(f"(float[4] x) => (float[4] odd) {{ odd = {call} }}"))
    assert (caught.value.op, caught.value.layer) == (op, "odd")


def test_an_invalid_node_is_named():
    with pytest.raises(lockstep.InputError, match="Add in node 'y' is not valid"):
        lockstep.from_onnx(model_of("(float[4] a, float[3] b) => (float[4] y) { y = Add(a, b) }"))


@pytest.mark.parametrize(
    "contents", [b"", b"func.func @main()", network().SerializeToString()[:900]], ids=len
)
def test_a_damaged_file_is_refused(contents, tmp_path):
    (tmp_path / "m.onnx").write_bytes(contents)
    with pytest.raises(lockstep.InputError, match=r"m\.onnx: this is not .* ONNX model"):
        lockstep.from_onnx(tmp_path / "m.onnx")


def test_external_data_stays_in_the_folder(tmp_path):
    path = tmp_path / "model" / "m.onnx"
    path.parent.mkdir()
    model = model_of("(float[40] x) => (float[80] y) { y = Concat<axis = 0>(x, w) }", w=(40,))
    onnx.save(model, path, save_as_external_data=True, location="w.bin", size_threshold=0)
    assert_agrees(lockstep.from_onnx(path))
    with pytest.raises(lockstep.InputError, match="give the model's path"):
        lockstep.from_onnx(path.read_bytes())

    outside = (path.parent / "w.bin").rename(tmp_path / "w.bin")
    (path.parent / "link.bin").symlink_to(outside)
    for location in ("../w.bin", str(outside), "link.bin"):
        model.graph.initializer[0].external_data[0].value = location
        path.write_bytes(model.SerializeToString())
        with pytest.raises(lockstep.InputError, match="leads out of the model's folder"):
            lockstep.from_onnx(path)


def quantized(model, folder, **options):
    class Calibration(quantization.CalibrationDataReader):
        batches = iter([{"x": image(8)}])

        def get_next(self):
            return next(self.batches, None)

    onnx.save(model, folder / "float.onnx")
    quantization.quantize_static(
        folder / "float.onnx", folder / "int.onnx", Calibration(), **options
    )
    return folder / "int.onnx"


def float_ops(program):
    return re.findall(r"arith\.(addf|mulf|divf)", program.file.read_text())


@pytest.mark.parametrize(
    "options",
    [
        {"per_channel": True},
        {
            "activation_type": quantization.QuantType.QUInt8,
            "weight_type": quantization.QuantType.QUInt8,
        },
        {
            "quant_format": quantization.QuantFormat.QOperator,
            "activation_type": quantization.QuantType.QUInt8,
            "per_channel": True,
        },
    ],
    ids=["int8 per channel", "uint8", "operators"],
)
def test_a_quantized_network_has_floats_only_at_its_ends(options, tmp_path):
    program = lockstep.from_onnx(quantized(network(), tmp_path, **options), [image(64)])
    assert float_ops(program) == ["divf", "addf", "mulf"]
    assert np.array_equal(lockstep.run(program).outputs[0], program.expected[0])


def test_a_quantized_network_runs_whole_on_a_small_board(tmp_path):
    program = lockstep.from_onnx(quantized(network(), tmp_path), [image()])
    report = lockstep.check(program, paths=["rtl"], board="kv260", sets=0)
    assert report.verdict == "agree" and report.exact, report
    assert report.paths["rtl"].cycles == report.estimate.cycles
    assert report.paths["rtl"].host_ops == 0


def test_sums_tables_and_means_are_integer_too(tmp_path):
    path = quantized(residual_network(), tmp_path, activation_type=quantization.QuantType.QUInt8)
    program = lockstep.from_onnx(path, [image()], integer_only=True)
    assert float_ops(program) == ["divf", "addf", "mulf"]
    assert_agrees(program)
    program = lockstep.from_onnx(path, [image()], integer_only=False)
    assert len(float_ops(program)) > 3 and "arith.muli" in program.file.read_text()
    assert_agrees(program)


def test_fixed_point_rounds_as_float32_does():
    """The scale is nearly a sixth, so only float32's rounding makes ties of these products."""
    text = """(int32[601] x) => (int8[601] y)
    <float s = {0.16666667}, float one = {1}, int8 z = {0}> {
        real = DequantizeLinear(x, s)
        y = QuantizeLinear(real, one, z)
    }"""
    x = np.arange(-300, 301, dtype=np.int32) * 3
    program = lockstep.from_onnx(model_of(text), [x], integer_only=True)
    assert not float_ops(program)
    expected = np.rint(x.astype(np.float32) * np.float32(0.16666667)).clip(-128, 127)
    assert np.array_equal(lockstep.run(program).outputs[0], expected)


def test_the_command_takes_a_model(tmp_path):
    path = tmp_path / "model.onnx"
    onnx.save(network(), path)
    np.savez(tmp_path / "x.npz", x=image())
    code, report, _ = command("run", path, "--input", tmp_path / "x.npz", "-o", tmp_path / "out")
    assert code == 0

    np.save(tmp_path / "wrong.npy", np.load(tmp_path / "out/output_0.npy") + 1)
    flags = ["--input", tmp_path / "x.npz", "--expect", tmp_path / "wrong.npy", "--path", "interp"]
    code, report, text = command("check", path, *flags, "-o", tmp_path / "found")
    assert code == 1 and report["blame"]["kind"] == "expected-output"
    assert "program.mlir" not in text
    assert command("check", tmp_path / "found")[1]["blame"]["kind"] == "expected-output"


def test_the_command_names_the_model_and_the_node(tmp_path):
    path = tmp_path / "model.onnx"
    onnx.save(model_of("(int32[n] a, int32[n] b) => (int32[n] q) { q = Div(a, b) }"), path)
    code, report, _ = command(
        "check",
        path,
        "--shape",
        "a=50",
        "--range",
        "1=0:0",
        "--path",
        "interp",
        "-o",
        tmp_path / "found",
    )
    assert code == 1 and "program.mlir" not in json.dumps(report)
    assert report["reason"].startswith(f"{path}: ") and "in layer 'q'" in report["reason"]
    code, report, _ = command("estimate", path, "--shape", "a=50")
    assert code == 0 and report["estimate"]["cycles"] >= 50


def test_the_command_says_what_to_install(tmp_path):
    onnx.save(network(), tmp_path / "model.onnx")
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['onnx'] = None")
    code, _, text = command("check", tmp_path / "model.onnx", PYTHONPATH=str(tmp_path))
    assert code == 3 and "pip install '.[onnx]'" in text


def test_a_gather_outside_its_axis_is_an_assertion():
    model = model_of("(int64[2] ids) => (float[2,3] y) { y = Gather(table, ids) }", table=(4, 3))
    compiled = lockstep.compile(lockstep.from_onnx(model, [np.int64([3, -4])]))
    with pytest.raises(lockstep.RunError, match="outside a size of 4"):
        compiled(np.int64([0, 4]))


def test_a_quantized_softmax_agrees(tmp_path):
    class Samples(quantization.CalibrationDataReader):
        rows = iter(RANDOM.uniform(-1, 1, (8, 16, 8)).astype(np.float32))

        def get_next(self):
            return next(({"x": x} for x in self.rows), None)

    text = "(float[16,8] x) => (float[16,4] y) { z = MatMul(x, w) y = Softmax(z) }"
    onnx.save(model_of(text, w=(8, 4)), tmp_path / "float.onnx")
    quantization.quantize_static(tmp_path / "float.onnx", tmp_path / "qdq.onnx", Samples())
    assert_agrees(lockstep.from_onnx(tmp_path / "qdq.onnx"))


@pytest.mark.parametrize(
    ("batch", "flags", "rows"), [("2", [], 2), ("n", [], 1), ("n", ["--shape=x=3x8"], 3)]
)
def test_calibration_samples_are_not_the_models_batch(tmp_path, batch, flags, rows):
    text = f"(float[{batch}, 8] x) => (float[{batch}, 4] y) {{ y = MatMul(x, w) }}"
    onnx.save(model_of(text, w=(8, 4)), tmp_path / "m.onnx")
    samples = np.arange(96.0).reshape(12, 8)
    np.save(tmp_path / "samples.npy", samples)
    flags = [*flags, "--calibration", tmp_path / "samples.npy", "-o", tmp_path / "q"]
    code, _, errors = command("quantize", tmp_path / "m.onnx", *flags)
    assert code == 0, errors
    assert f"tensor<{rows}x8x" in (tmp_path / "q/program.mlir").read_text()
    # Every sample is read, the last too.
    np.save(tmp_path / "samples.npy", np.where(samples == 95, np.nan, samples))
    code, _, errors = command("quantize", tmp_path / "m.onnx", *flags[:-1], tmp_path / "q2")
    assert (code, "at (11, 7)" in errors) == (2, True), errors


def test_a_suite_records_a_model(tmp_path):
    onnx.save(network(), tmp_path / "net.onnx")
    suite = tmp_path / "suite"
    code, _, errors = command("golden", "record", suite, tmp_path / "net.onnx", "--path=interp")
    assert code == 0, errors
    (tmp_path / "net.onnx").write_text("no model")
    code, report, _ = command("golden", "verify", suite)
    assert (code, [case["name"] for case in report["cases"]]) == (0, ["net"])
    code, _, errors = command("golden", "record", suite, tmp_path / "net.onnx", "--replace")
    assert (code, "net.onnx" in errors) == (2, True)
