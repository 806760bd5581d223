"""Real numbers that stand for quantized ones, and how to quantize them again without a float."""

import math
from dataclasses import dataclass, field

import numpy as np

from ..case_folder import Array
from . import linalg
from .elements import DType, is_unsigned, limits, mlir_type
from .graph import Graph, Value, constant
from .linalg import Body, Scalar

# Of a float32, with the hidden one.
_DIGITS = 24


@dataclass(frozen=True)
class Term:
    """`(integers - zero) * scale`. The three broadcast."""

    integers: Value
    scale: Array
    zero: Array
    reach: int
    """Bounds the magnitude of `integers - zero`."""

    @property
    def is_per_tensor(self) -> bool:
        return self.scale.size == 1 and self.zero.size == 1


@dataclass(frozen=True)
class WeightedSum:
    """The terms and the offset, added and then clamped."""

    terms: list[Term]
    offset: Array = field(default_factory=lambda: np.zeros(()))
    low: float = -math.inf
    high: float = math.inf

    @property
    def is_clamped(self) -> bool:
        return math.isfinite(self.low) or math.isfinite(self.high)


@dataclass(frozen=True)
class Lookup:
    """A function of one tensor of bytes. `table` is indexed by their unsigned values."""

    source: Value
    table: Value


def all_bytes(dtype: DType) -> Array:
    return np.arange(256, dtype=np.uint8).view(dtype)


def look_up(g: Graph, source: Value, table: Array) -> Value:
    if table.dtype == source.dtype and (table == all_bytes(source.dtype)).all():
        return source
    g.has_rescaled = True
    if (
        table.dtype == source.dtype
        and (table == all_bytes(source.dtype).clip(table.min(), table.max())).all()
    ):
        return g.op("Clip", source, table.min(), table.max())

    def compute(body: Body, byte: Scalar) -> Scalar:
        return body.read(constant(table), [body.convert("arith.index_castui", byte, "index")])

    return linalg.elementwise(g, compute, [source], table.dtype)


def _round_as_float32(body: Body, x: Scalar, places: int, bits: int) -> Scalar:
    """`x / 2**places`, rounded to a float32 and then to an integer, both with ties to even. It
    saturates past `bits`.

    Runtimes rescale that way. The first rounding matters only where it makes a tie of a number that
    is near one.
    """
    negative = body.compare("slt", x, 0)
    size = body("select", negative, body("subi", 0, x), x)
    whole = body.resize(body("minui", body("shrui", size, places), 1 << bits), "i32", True)
    beyond_half = body("subi", body("andi", size, (1 << places) - 1), 1 << (places - 1))

    ones = body("ori", body("shli", whole, 1), 1)
    for power in range((bits + 1).bit_length()):
        ones = body("ori", ones, body("shrui", ones, 1 << power))
    leading = body("subi", ones, body("shrui", ones, 1))
    half_unit = body("shli", body.resize(leading, "i64", True), places - _DIGITS - 1)

    is_odd = body.resize(whole, "i1", True)
    ties_up = body("andi", is_odd, body.compare("sge", body("addi", beyond_half, half_unit), 0))
    up = body("ori", body.compare("sgt", beyond_half, half_unit), ties_up)
    rounded = body("addi", whole, body.resize(up, "i32", True))
    return body("select", negative, body("subi", 0, rounded), rounded)


def requantize(g: Graph, real: WeightedSum, scale: Array, zero: int, dtype: DType) -> Value | None:
    """QuantizeLinear in fixed point, or None if 64 bits cannot hold the sum."""
    ratios = [
        (term.scale.astype(np.float32) / scale.astype(np.float32)).astype(np.float64)
        for term in real.terms
    ]
    offset = real.offset / scale.astype(np.float64)
    most = sum(
        2 * np.abs(r).max() * (t.reach + np.abs(t.zero).max())
        for r, t in zip(ratios, real.terms, strict=True)
    )
    most += np.abs(offset).max() + 1
    if not np.isfinite(most) or scale <= 0:
        return None
    # As many places as keep every digit of every ratio, if there is room.
    places = max(_DIGITS + 1, *(_DIGITS - int(np.frexp(ratio)[1].min()) for ratio in ratios))
    places = min(places, 62 - math.ceil(math.log2(most)))
    if places <= _DIGITS:
        return None
    factors = [np.rint(np.ldexp(ratio, places)).astype(np.int64) for ratio in ratios]
    start = np.rint(np.ldexp(offset, places)).astype(np.int64)
    for factor, term in zip(factors, real.terms, strict=True):
        start = start - (factor * term.zero if term.zero.any() else 0)
    bounds = np.rint(np.array([real.low, real.high], np.float32) / scale.astype(np.float32)) + zero
    low, high = bounds.clip(*limits(dtype)).tolist()

    def compute(body: Body, total: Scalar, *elements: Scalar) -> Scalar:
        for term, x, factor in zip(real.terms, elements[::2], elements[1::2], strict=True):
            total = body(
                "addi",
                total,
                body("muli", body.resize(x, "i64", is_unsigned(term.integers.dtype)), factor),
            )
        result = body("addi", _round_as_float32(body, total, places, 8 * dtype.itemsize), zero)
        return body.resize(body("minsi", body("maxsi", result, low), high), mlir_type(dtype), False)

    g.has_rescaled = True
    pairs = [
        each
        for term, factor in zip(real.terms, factors, strict=True)
        for each in (term.integers, constant(factor))
    ]
    return linalg.elementwise(g, compute, [constant(start), *pairs], dtype)
