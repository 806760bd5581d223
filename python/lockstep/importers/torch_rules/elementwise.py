"""Functions of single elements."""

import functools
import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from ..torch_widening import wide
from . import Rule, Rules

aten = torch.ops.aten
rules = Rules()


@rules.of(aten.pow.Tensor_Scalar)
def _pow(x: Tensor, exponent: float) -> Any:
    """The powers for which PyTorch does not call `pow` either."""
    dtype = torch.result_type(x, exponent)
    if not dtype.is_floating_point:
        return _whole_power(x.to(dtype), int(exponent))
    powers: dict[float, Callable[[Tensor], Tensor]] = {
        2: lambda base: base * base,
        3: lambda base: base * base * base,
        0.5: torch.sqrt,
        -0.5: torch.rsqrt,
        -1: torch.reciprocal,
        -2: lambda base: (base * base).reciprocal(),
    }
    return powers[exponent](wide(x.to(dtype))).to(dtype) if exponent in powers else NotImplemented


def _whole_power(x: Tensor, exponent: int) -> Tensor:
    if exponent <= 1:
        return x.clone() if exponent else torch.ones_like(x)
    even = _whole_power(x * x, exponent // 2)
    return even * x if exponent % 2 else even


@rules.of(aten.signbit.default)
def _signbit(x: Tensor) -> Tensor:
    return (x < 0) | (x.reciprocal() < 0) if x.is_floating_point() else x < 0


@rules.of(aten.fmax.default)
def _fmax(a: Tensor, b: Tensor) -> Tensor:
    return torch.where(a.isnan(), b, torch.where(b.isnan(), a, torch.maximum(a, b)))


@rules.of(aten.fmin.default)
def _fmin(a: Tensor, b: Tensor) -> Tensor:
    return torch.where(a.isnan(), b, torch.where(b.isnan(), a, torch.minimum(a, b)))


@rules.of(aten.hypot.default)
def _hypot(a: Tensor, b: Tensor) -> Tensor:
    large, small = (
        torch.maximum(wide(a).abs(), wide(b).abs()),
        torch.minimum(wide(a).abs(), wide(b).abs()),
    )
    length = torch.where(large == 0, 0, large * (1 + (small / large).square()).sqrt())
    return torch.where(a.isinf() | b.isinf(), math.inf, length).to(torch.result_type(a, b))


@rules.of(torch.ops.prims.convert_element_type.default)
def _convert(x: Tensor, dtype: torch.dtype) -> Any:
    """torch-mlir converts a float to a signed byte, which is undefined from 128 up."""
    return x.long().to(dtype) if x.is_floating_point() and dtype == torch.uint8 else NotImplemented


@rules.of(aten.copysign.Tensor, aten.copysign.Scalar)
def _copysign(x: Tensor, sign: Tensor | float) -> Tensor:
    dtype = (x / sign).dtype
    sign = sign if isinstance(sign, Tensor) else torch.full((), sign)
    return torch.where(sign.signbit(), -x.to(dtype).abs(), x.to(dtype).abs())


@rules.of(aten.reciprocal.default)
def _reciprocal(x: Tensor) -> Tensor:
    """torch-mlir asserts that no element is zero."""
    return x.new_ones(()) / x


@rules.of(aten.neg.default)
def _negate(x: Tensor) -> Any:
    """torch-mlir takes an integer through a float."""
    return NotImplemented if x.is_floating_point() else x * -1


@rules.of(aten.gelu.default)
def _gelu(x: Tensor, *, approximate: str = "none") -> Any:
    """torch-mlir has the fourth digit of the square root wrong."""
    if approximate == "none":
        return NotImplemented
    y = wide(x)
    return (0.5 * y * (1 + torch.tanh(math.sqrt(2 / math.pi) * (y + 0.044715 * y**3)))).to(x.dtype)


def _as_tensor(value: Tensor | float, beside: Tensor) -> Tensor:
    if isinstance(value, Tensor):
        return value
    return torch.full((), value, dtype=torch.result_type(beside, value))


@rules.of(aten.fmod.Tensor, aten.fmod.Scalar)
def _fmod(a: Tensor, b: Tensor | float) -> Tensor:
    b = _as_tensor(b, a)
    if not torch.result_type(a, b).is_floating_point:
        return a - a.div(b, rounding_mode="trunc") * b
    rest = a.abs() % b.abs()
    return torch.where(a < 0, -rest, rest)


@rules.of(aten.div.Tensor_mode, aten.div.Scalar_mode)
def _divide(a: Tensor, b: Tensor | float, *, rounding_mode: str | None) -> Any:
    """The floor of a rounded quotient can be one too high, so the remainder is taken off first."""
    if rounding_mode != "floor":
        return NotImplemented
    dtype = torch.result_type(a, b)
    if not dtype.is_floating_point:
        a = a.long()
        return (a - a % b).div(b, rounding_mode="trunc").to(dtype)
    a = wide(a.to(dtype))
    b = _as_tensor(b, a)
    rest = _fmod(a, b)
    quotient = ((a - rest) / b).round() - ((rest != 0) & ((rest < 0) != (b < 0))).to(a.dtype)
    return torch.where(b == 0, a / b, quotient).to(dtype)


@rules.of(aten.floor_divide.default, aten.floor_divide.Scalar)
def _floor_divide(a: Any, b: Any) -> Any:
    """Either may be a number."""
    a = _as_tensor(a, b)
    return _divide(a, b, rounding_mode="floor")


def _with_tensor(op: Rule, x: Tensor, other: Tensor | float) -> Any:
    return op(x, _as_tensor(other, x))


for _op, _general in (
    (aten.bitwise_or.Scalar, torch.bitwise_or),
    (aten.bitwise_xor.Scalar, torch.bitwise_xor),
    (aten.__lshift__.Tensor, torch.bitwise_left_shift),
    (aten.__rshift__.Tensor, torch.bitwise_right_shift),
):
    rules[_op] = functools.partial(_with_tensor, _general)


def _compare(op: Rule, x: Tensor, number: float) -> Any:
    """PyTorch first rounds the number to the tensor's type, where torch-mlir compares in f64."""
    dtype = torch.result_type(x, number)
    return op(x.to(dtype), _as_tensor(number, x)) if dtype.is_floating_point else NotImplemented


for _comparison in (aten.eq, aten.ne, aten.lt, aten.le, aten.gt, aten.ge):
    rules[_comparison.Scalar] = functools.partial(_compare, _comparison.Tensor)


@rules.of(aten.full_like.default)
def _full_like(x: Tensor, value: float, *, dtype: torch.dtype | None = None, **_: object) -> Tensor:
    """It does not depend on `x`, and so can be computed ahead."""
    return torch.full(x.shape, value, dtype=dtype or x.dtype)


# torch-mlir's lowerings of the rest lose NaNs.


@rules.of(aten.eq.Tensor)
def _equal(a: Tensor, b: Tensor) -> Any:
    return ~(a != b) if a.is_floating_point() else NotImplemented


@rules.of(aten.maximum.default)
def _maximum(a: Tensor, b: Tensor) -> Any:
    return (
        torch.where((a > b) | a.isnan(), a, b)
        if a.is_floating_point() or b.is_floating_point()
        else NotImplemented
    )


@rules.of(aten.minimum.default)
def _minimum(a: Tensor, b: Tensor) -> Any:
    return (
        torch.where((a < b) | a.isnan(), a, b)
        if a.is_floating_point() or b.is_floating_point()
        else NotImplemented
    )


@rules.of(aten.clamp.default, aten.clamp.Tensor)
def _clamp(
    x: Tensor, min: Tensor | float | None = None, max: Tensor | float | None = None
) -> Tensor:
    if min is not None:
        x = torch.maximum(x, min) if isinstance(min, Tensor) else torch.where(x < min, min, x)
    if max is not None:
        x = torch.minimum(x, max) if isinstance(max, Tensor) else torch.where(x > max, max, x)
    return x


@rules.of(aten.hardtanh.default)
def _hardtanh(x: Tensor, min_val: float = -1, max_val: float = 1) -> Tensor:
    return _clamp(x, min_val, max_val).to(x.dtype)


@rules.of(aten.logaddexp.default)
def _logaddexp(a: Tensor, b: Tensor) -> Tensor:
    total = torch.maximum(wide(a), wide(b)) + (-(wide(a) - wide(b)).abs()).exp().log1p()
    return torch.where(a.isinf() & (a == b), a, total).to(torch.result_type(a, b))
