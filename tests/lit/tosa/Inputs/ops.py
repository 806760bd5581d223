"""Writes a program for each group of TOSA ops into the folder that is named."""

import re
import sys
from pathlib import Path


def tensor(text):
    return text if text.startswith("!") else f"tensor<{text}>"


class Program:
    """Each op reads arguments and constants of its own, and gives a result of the program."""

    def __init__(self):
        self.arguments, self.lines, self.results = {}, [], []

    def operand(self, text):
        """`2x3xi8` is an argument, `[1, 2]:2xi8` a constant and `[1, 2]` a shape."""
        name = f"%v{len(self.lines)}"
        value, _, kind = text.rpartition(":")
        if value:
            kind = tensor(kind)
            self.lines.append(
                f'{name} = "tosa.const"() <{{values = dense<{value}> : {kind}}}> : () -> {kind}'
            )
        elif text.startswith("["):
            rank = text.count(",") + 1
            kind = f"!tosa.shape<{rank}>"
            self.lines.append(
                f"{name} = tosa.const_shape "
                f"{{values = dense<{text}> : tensor<{rank}xindex>}} : () -> {kind}"
            )
        else:
            name = self.arguments.setdefault(text, f"%a{len(self.arguments)}")
            kind = tensor(text.rstrip("'"))
        return name, kind

    def add(self, op, operands, result, attributes=""):
        names, kinds = zip(
            *[self.operand(each.strip()) for each in operands.split(";")], strict=True
        )
        attributes = re.sub(r"\((.*?)\)", r"array<i64: \1>", attributes)
        name = f"%v{len(self.lines)}"
        self.lines.append(
            f'{name} = "tosa.{op}"({", ".join(names)}) {{{attributes}}} : '
            f"({', '.join(kinds)}) -> {tensor(result)}"
        )
        self.results.append((name, tensor(result)))

    def text(self):
        arguments = ", ".join(
            f"{name}: {tensor(kind.rstrip(chr(39)))}" for kind, name in self.arguments.items()
        )
        names, kinds = (", ".join(each) for each in zip(*self.results, strict=True))
        body = "\n  ".join([*self.lines, f"return {names} : {kinds}"])
        return f"func.func @main({arguments}) -> ({kinds}) {{\n  {body}\n}}\n"


IGNORE = "nan_mode = #tosa.nan_mode<IGNORE>"


def float_elementwise(p):
    x = "3x4xf32"
    for op in (
        "abs",
        "ceil",
        "floor",
        "cos",
        "sin",
        "erf",
        "exp",
        "reciprocal",
        "sigmoid",
        "tanh",
        "identity",
    ):
        p.add(op, x, x)
    for op in ("log", "rsqrt"):
        p.add(op, x + "'", x)
    p.add("pow", f"{x}'; 1x4xf32", x)
    for op in ("add", "sub", "maximum", "minimum"):
        p.add(op, "3x1xf32; 1x4xf32", x)
    p.add("maximum", f"{x}; 1x4xf32", x, IGNORE)
    p.add("mul", f"{x}; 1x4xf32; 0:1xi8", x)
    p.add("negate", f"{x}; 0.0:1xf32; 0.0:1xf32", x)
    p.add("clamp", x, x, "min_val = -1.0 : f32, max_val = 2.5 : f32")
    p.add("select", f"3x1xi1; {x}; 1x4xf32", x)
    for op in ("equal", "greater", "greater_equal"):
        p.add(op, f"{x}; 1x4xf32", "3x4xi1")
    for to in ("i8", "i32", "f16", "bf16"):
        p.add("cast", x, f"3x4x{to}")
    p.add("cast", "[-3.0e9, -2.5, 0.5, 1.5, 2147483648.0, 0x7F800000]:6xf32", "6xi32")
    p.add("cast", "3x4xi32", x)


def integer_elementwise(p):
    x = "5x8xi32"
    for op in ("abs", "bitwise_not"):
        p.add(op, x, x)
    for op in ["add", "sub", "maximum", "minimum", "bitwise_and", "bitwise_or", "bitwise_xor"]:
        p.add(op, f"{x}; 1x8xi32", x)
    places = "[[0, 1, 2, 3, 7, 15, 30, 31]]:1x8xi32"
    for op in ("logical_left_shift", "logical_right_shift"):
        p.add(op, f"{x}; {places}", x)
    for rounds in ("true", "false"):
        p.add("arithmetic_right_shift", f"{x}; {places}", x, f"round = {rounds}")
    p.add("intdiv", f"{x}; -7:1x1xi32", x)
    for op in ("logical_and", "logical_or", "logical_xor"):
        p.add(op, "5x8xi1; 5x1xi1", "5x8xi1")
    p.add("logical_not", "5x8xi1", "5x8xi1")
    p.add("greater", f"{x}; 1x8xi32", "5x8xi1")
    p.add("mul", "5x8xi8; 1x8xi8; 0:1xi8", x)
    p.add("mul", f"{x}; 1x8xi32; 31:1xi8", x)
    for zeros in ("0:1xi8; 0:1xi8", "-3:1xi8; 9:1xi8"):
        p.add("negate", f"5x8xi8; {zeros}", "5x8xi8")
    p.add("clamp", "5x8xi8", "5x8xi8", "min_val = -20 : i8, max_val = 90 : i8")
    for source, to in (("i32", "i8"), ("i8", "i32"), ("i8", "i1"), ("i1", "i8")):
        p.add("cast", f"5x8x{source}", f"5x8x{to}")
    p.add("table", "5x8xi8; 256xi8", "5x8xi8")
    p.add("table", f"5x8xi16; {[n * n % 9973 for n in range(513)]}:513xi16", x)


def rescales(p):
    def rescale(operands, result, rounding="SINGLE_ROUND", **flags):
        flags = {
            "scale32": True,
            "per_channel": False,
            "input_unsigned": False,
            "output_unsigned": False,
        } | flags
        text = ", ".join(f"{name} = {str(value).lower()}" for name, value in flags.items())
        p.add(
            "rescale", operands, result, f"{text}, rounding_mode = #tosa.rounding_mode<{rounding}>"
        )

    rescale("9x3xi8; 1431655765:1xi32; 30:1xi8; -5:1xi8; 7:1xi8", "9x3xi8")
    channels = "[1073741824, 1500000000, 2000000001]:3xi32; [54, 55, 40]:3xi8"
    for rounding in ("SINGLE_ROUND", "DOUBLE_ROUND"):
        rescale(f"9x3xi32; {channels}; 0:1xi32; -3:1xi8", "9x3xi8", rounding, per_channel=True)
    rescale("9x3xi16; 20000:1xi16; 17:1xi8; 0:1xi16; 0:1xi32", "9x3xi32", scale32=False)
    rescale("9x3xi8; 1073741824:1xi32; 30:1xi8; -128:1xi8; 0:1xi8", "9x3xi8", input_unsigned=True)
    rescale("9x3xi8; 1073741824:1xi32; 29:1xi8; 0:1xi8; -128:1xi8", "9x3xi8", output_unsigned=True)


def windows(p, e, acc, out, zeros):
    image = f"2x7x6x3x{e}"
    zeros = "; ".join(f"{zero}:1x{e}" for zero in zeros)
    common = f"acc_type = {acc}, pad = (1, 1, 0, 2), stride = (2, 1), dilation = (1, 2)"
    p.add("conv2d", f"{image}; 4x3x2x3x{e}; 4x{out}; {zeros}", f"2x4x6x4x{out}", common)
    p.add("depthwise_conv2d", f"{image}; 3x2x3x2x{e}; 6x{out}; {zeros}", f"2x4x6x6x{out}", common)
    for stride, pad, size in (("1, 1", "0, 1, 0, 0", "10x7"), ("2, 3", "-1, 0, 1, 0", "14x18")):
        p.add(
            "transpose_conv2d",
            f"{image}; 4x3x2x3x{e}; 4x{out}; {zeros}",
            f"2x{size}x4x{out}",
            f"acc_type = {acc}, out_pad = ({pad}), stride = ({stride})",
        )
    p.add(
        "conv3d",
        f"1x3x4x4x2x{e}; 2x2x2x3x2x{e}; 1x{out}; {zeros}",
        f"1x3x2x2x2x{out}",
        f"acc_type = {acc}, pad = (1, 0, 0, 0, 0, 0), stride = (1, 2, 1), dilation = (1, 1, 1)",
    )
    p.add("matmul", f"2x3x9x{e}; 2x9x4x{e}; {zeros}", f"2x3x4x{out}")
    window = "kernel = (3, 2), pad = (1, 1, 1, 1), stride = (2, 2)"
    p.add("max_pool2d", image, f"2x4x4x3x{e}", window)
    p.add("avg_pool2d", f"{image}; {zeros}", f"2x4x4x3x{e}", f"{window}, acc_type = {acc}")


def resizes(p, e, wide):
    for sizes, shape in (
        ("[4, 2, 3, 2]; [-1, -1]; [1, 0]", "6x6"),
        ("[2, 1, 1, 3]; [0, 0]; [1, 0]", "6x2"),
    ):
        for mode, to in (("NEAREST_NEIGHBOR", e), ("BILINEAR", wide)):
            p.add(
                "resize",
                f"1x3x4x2x{e}; {sizes}",
                f"1x{shape}x2x{to}",
                f"mode = #tosa.resize_mode<{mode}>",
            )


def reductions(p, e):
    for op in ("reduce_sum", "reduce_max", "reduce_min", "reduce_product"):
        p.add(op, f"3x5x4x{e}", f"3x1x4x{e}", "axis = 1 : i32")
    p.add("argmax", f"3x5x4x{e}", "3x5xi32", "axis = 2 : i32")
    for op in ("reduce_all", "reduce_any"):
        p.add(op, "6x2xi1", "6x1xi1", "axis = 1 : i32")


def special_values(p):
    nan, low = "0x7FC00000", "0xFF800000"
    rows = (
        f"[[{low}, {low}, {low}], [1.0, {nan}, {nan}], [{nan}, {nan}, {nan}], [{nan}, {low}, "
        f"{low}]]"
    )
    for mode in ("nan_mode = #tosa.nan_mode<PROPAGATE>", IGNORE):
        p.add("reduce_max", f"{rows}:4x3xf32", "4x1xf32", f"axis = 1 : i32, {mode}")
        p.add("argmax", f"{rows}:4x3xf32", "4xi32", f"axis = 1 : i32, {mode}")
        p.add(
            "clamp",
            f"{rows}:4x3xf32",
            "4x3xf32",
            f"min_val = 0.0 : f32, max_val = 6.0 : f32, {mode}",
        )
        p.add(
            "max_pool2d",
            f"[[{rows}]]:1x1x4x3xf32",
            "1x1x4x3xf32",
            f"kernel = (1, 2), pad = (0, 0, 1, 0), stride = (1, 1), {mode}",
        )


def movement(p):
    x = "2x5x3xi8"
    p.add("reshape", f"{x}; [3, 10]", "3x10xi8")
    p.add("transpose", x, "3x2x5xi8", "perms = array<i32: 2, 0, 1>")
    p.add("reverse", x, x, "axis = 1 : i32")
    p.add("slice", f"{x}; [1, 1, 0]; [1, 3, 2]", "1x3x2xi8")
    p.add("concat", f"{x}; 2x1x3xi8; {x}", "2x11x3xi8", "axis = 1 : i32")
    p.add("pad", f"{x}; [0, 1, 2, 0, 1, 1]; 7:1xi8", "3x7x5xi8")
    p.add("tile", f"{x}; [2, 1, 3]", "4x5x9xi8")
    p.add("gather", f"{x}; 2x4xi32", "2x4x3xi8")


def others(p):
    p.add("clz", "5x8xi32", "5x8xi32")
    p.add("scatter", "2x5x3xi8; [[4, 0], [1, 2]]:2x2xi32; 2x2x3xi8", "2x5x3xi8")
    p.add("cast", "[0, 127, 128, 255]:4xui8", "4xf32")
    p.add(
        "rescale",
        "[0, 127, 128, 255]:4xui8; 1073741824:1xi32; 30:1xi8; -128:1xi8; 0:1xi8",
        "4xi8",
        "scale32 = true, per_channel = false, input_unsigned = true, output_unsigned = false, "
        "rounding_mode = #tosa.rounding_mode<SINGLE_ROUND>",
    )
    p.add(
        "conv2d",
        "1x3x3x8xi16; 2x2x2x8xi8; 2xi48; 0:1xi16; 0:1xi8",
        "1x2x2x2xi48",
        "acc_type = i48, pad = (0, 0, 0, 0), stride = (1, 1), dilation = (1, 1)",
    )


GROUPS = {
    "float/elementwise": float_elementwise,
    "float/windows": lambda p: windows(p, "f32", "f32", "f32", (0.0, 0.0)),
    "float/half-windows": lambda p: windows(p, "f16", "f32", "f16", (0.0, 0.0)),
    "float/reductions": lambda p: (reductions(p, "f32"), resizes(p, "f32", "f32")),
    "float/special-values": special_values,
    "integer/elementwise": integer_elementwise,
    "integer/rescales": rescales,
    "integer/windows": lambda p: windows(p, "i8", "i32", "i32", (-7, 3)),
    "integer/reductions": lambda p: (reductions(p, "i32"), resizes(p, "i8", "i32")),
    "integer/movement": movement,
    "integer/others": others,
}

for name, fill in GROUPS.items():
    program = Program()
    fill(program)
    path = Path(sys.argv[1], name + ".mlir")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(program.text())
