"""The designs that are synthesized whole."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from mlir_text import Program

ROOT = Path(__file__).resolve().parents[2]
MATMUL = "m, k; k, n -> m, n"
SAME = "m, n -> m, n"
BOTH = "m, n; m, n -> m, n"
BY_ROW = "m, n; m -> m, n"
ROW_SUM = "m, n -> m"


def integer_sum(narrow: str) -> str:
    return (
        f"%x = arith.extsi %a : {narrow} to i32; %y = arith.extsi %b : {narrow} to i32;"
        "%p = arith.muli %x, %y : i32; %r = arith.addi %sum, %p : i32"
    )


def digits() -> str:
    return (ROOT / "examples/digits/program.mlir").read_text()


def matmul() -> str:
    p = Program()
    inputs = [p.argument("i8", 96, 384), p.argument("i8", 384, 144)]
    return p.text(p.generic(MATMUL, inputs, [96, 144], "i32", integer_sum("i8")))


def float_layer() -> str:
    """A dense layer with a ReLU, whose rows are then scaled to length 1."""
    p = Program()
    inputs = [p.argument("f32", 32, 96), p.argument("f32", 96, 64)]
    body = "%p = arith.mulf %a, %b : f32; %r = arith.addf %sum, %p : f32"
    sums = p.generic(MATMUL, inputs, [32, 64], "f32", body)
    body = "%z = arith.constant 0.0 : f32; %r = arith.maximumf %a, %z : f32"
    active = p.generic(SAME, [sums], [32, 64], "f32", body)
    body = "%p = arith.mulf %a, %a : f32; %r = arith.addf %sum, %p : f32"
    squares = p.generic(ROW_SUM, [active], [32], "f32", body)
    body = "%s = math.sqrt %b : f32; %r = arith.divf %a, %s : f32"
    return p.text(p.generic(BY_ROW, [active, squares], [32, 64], "f32", body))


def image_filter() -> str:
    """A 3x3 filter, and a division of the result by a second image."""
    p = Program()
    inputs = [p.argument("i16", 66, 322), p.argument("i16", 3, 3)]
    sums = p.generic("h + y, w + x; y, x -> h, w", inputs, [64, 320], "i32", integer_sum("i16"))
    body = (
        "%t = arith.trunci %a : i32 to i16; %one = arith.constant 1 : i16;"
        "%d = arith.maxsi %b, %one : i16; %r = arith.divsi %t, %d : i16"
    )
    return p.text(p.generic(BOTH, [sums, p.argument("i16", 64, 320)], [64, 320], "i16", body))


def shuffle() -> str:
    """A transpose, a reshape, 64-bit products and a skip connection, in odd shapes."""
    p = Program()
    source = p.argument("i32", 45, 70)
    turned = p.generic("n, m -> m, n", [source], [70, 45], "i32", "%r = arith.muli %a, %a : i32")
    body = (
        "%x = arith.extsi %a : i32 to i64; %y = arith.extsi %b : i32 to i64;"
        "%p = arith.muli %x, %y : i64; %c = arith.constant 31 : i64;"
        "%s = arith.shrsi %p, %c : i64; %r = arith.trunci %s : i64 to i32"
    )
    mixed = p.generic(BOTH, [p.reshape(turned, 45, 70), source], [45, 70], "i32", body)
    tops = p.generic(ROW_SUM, [mixed], [45], "i32", "%r = arith.maxsi %sum, %a : i32")
    return p.text(p.generic(BY_ROW, [mixed, tops], [45, 70], "i32", "%r = arith.subi %a, %b : i32"))


def half_attention() -> str:
    """Scores in f16, which are squared and normalized, and then weigh the values."""
    p = Program()
    keys = [p.argument("f16", 24, 40), p.argument("f16", 56, 40)]
    product = "%p = arith.mulf %a, %b : f16; %r = arith.addf %sum, %p : f16"
    scores = p.generic("m, k; n, k -> m, n", keys, [24, 56], "f16", product)
    squares = p.generic(SAME, [scores], [24, 56], "f16", "%r = arith.mulf %a, %a : f16")
    totals = p.generic(ROW_SUM, [squares], [24], "f16", "%r = arith.addf %sum, %a : f16")
    shares = p.generic(BY_ROW, [squares, totals], [24, 56], "f16", "%r = arith.divf %a, %b : f16")
    return p.text(p.generic(MATMUL, [shares, p.argument("f16", 56, 40)], [24, 40], "f16", product))


def strided_network() -> str:
    """A convolution of stride 2 over five channels, a requantization and a dense layer."""
    p = Program()
    inputs = [p.argument("i8", 5, 23, 23), p.weights(6, 5, 3, 3)]
    maps = "c, h * 2 + y, w * 2 + x; f, c, y, x -> f, h, w"
    sums = p.generic(maps, inputs, [6, 11, 11], "i32", integer_sum("i8"))
    body = (
        "%n = arith.constant 9 : i32; %low = arith.constant 0 : i32;"
        "%high = arith.constant 127 : i32; %s = arith.shrsi %a, %n : i32;"
        "%x = arith.maxsi %s, %low : i32; %y = arith.minsi %x, %high : i32;"
        "%r = arith.trunci %y : i32 to i8"
    )
    features = p.generic("f, h, w -> f, h, w", [sums], [6, 11, 11], "i8", body)
    inputs = [p.reshape(features, 1, 726), p.weights(726, 12)]
    return p.text(p.generic(MATMUL, inputs, [1, 12], "i32", integer_sum("i8")))


@dataclass(frozen=True)
class Design:
    write: Callable[[], str]
    flags: str


DESIGNS = {
    "digits": Design(digits, "--board u55c --dsp 32"),
    "matmul": Design(matmul, "--board u280 --dsp 300 --memory on-chip"),
    "float-layer": Design(float_layer, "--board u280 --dsp 96"),
    "image-filter": Design(image_filter, "--board kv260 --dsp 18 --io stream"),
    "shuffle": Design(shuffle, "--board u280 --dsp 16"),
    # The cost model was not fitted to these.
    "half-attention": Design(half_attention, "--board u280 --dsp 64 --memory on-chip"),
    "strided-network": Design(strided_network, "--board kv260 --dsp 40"),
}
