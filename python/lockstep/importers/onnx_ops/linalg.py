"""Steps that are written directly as linalg and tensor ops, which take every element type alike."""

import math
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from ..rewriting import commas, tensor_type
from .elements import is_float, is_unsigned, mlir_type
from .graph import Graph, Refusal, Step, Value, constant


@dataclass(frozen=True)
class Scalar:
    name: str
    type: str


class Body:
    """The scalar ops in a linalg.generic. A number takes the type of the last other operand."""

    def __init__(self, first_operand: int = 0) -> None:
        self.lines: list[str] = []
        self.tables: list[Value] = []
        self._first_table = first_operand

    def emit(self, text: str, result: str) -> Scalar:
        name = f"%t{len(self.lines)}"
        self.lines.append(f"{name} = {text}")
        return Scalar(name, result)

    def number(self, value: float, kind: str) -> Scalar:
        if kind == "i1":
            return self.emit(f"arith.constant {str(bool(value)).lower()}", kind)
        if kind.startswith("i"):
            return self.emit(f"arith.constant {int(value)} : {kind}", kind)
        if math.isfinite(value):
            return self.emit(f"arith.constant {value:.17e} : {kind}", kind)
        wide = self.emit(f"arith.constant 0x{struct.pack('>f', value).hex()} : f32", "f32")
        return self.convert("arith.extf" if kind == "f64" else "arith.truncf", wide, kind)

    def _typed(self, operands: Sequence[Scalar | float]) -> tuple[str, str]:
        kind = [each.type for each in operands if isinstance(each, Scalar)][-1]
        return commas(
            (each if isinstance(each, Scalar) else self.number(each, kind)).name
            for each in operands
        ), kind

    def __call__(self, op: str, *operands: Scalar | float) -> Scalar:
        """`op` is of arith, unless it names its dialect."""
        names, kind = self._typed(operands)
        return self.emit(f"{op if '.' in op else 'arith.' + op} {names} : {kind}", kind)

    def compare(self, predicate: str, left: Scalar, right: Scalar | float) -> Scalar:
        names, kind = self._typed([left, right])
        return self.emit(
            f"arith.cmp{'i' if kind.startswith('i') else 'f'} {predicate}, {names} : {kind}", "i1"
        )

    def convert(self, op: str, value: Scalar, to: str) -> Scalar:
        return (
            value
            if value.type == to
            else self.emit(f"{op} {value.name} : {value.type} to {to}", to)
        )

    def resize(self, value: Scalar, to: str, unsigned: bool) -> Scalar:
        """From one width of integer to another."""
        extend = "arith.extui" if unsigned else "arith.extsi"
        return self.convert(
            "arith.trunci" if int(to[1:]) < int(value.type[1:]) else extend, value, to
        )

    def index(self, loop: int) -> Scalar:
        return self.emit(f"linalg.index {loop} : index", "index")

    def position(self, value: Scalar, extent: int) -> Scalar:
        """An index that counts from the end if it is negative."""
        at = self.convert("arith.index_cast", value, "index")
        return self("select", self.compare("slt", at, 0), self("addi", at, extent), at)

    def read(self, table: Value, indices: Sequence[Scalar]) -> Scalar:
        self.tables.append(table)
        operand = self._first_table + len(self.tables) - 1
        source = f"%in{operand}[{commas(each.name for each in indices)}]"
        return self.emit(f"tensor.extract {source} : {type_of(table)}", mlir_type(table.dtype))

    def only(self, x: Value) -> Scalar:
        """The element of a constant that has one, or of a tensor of rank 0."""
        if x.constant is None:
            return self.read(x, [])
        return self.number(
            x.constant.astype(np.float64 if is_float(x.dtype) else np.int64).item(),
            mlir_type(x.dtype),
        )


def _is_number(x: Value) -> bool:
    return x.constant is not None and x.size == 1


def type_of(value: Value) -> str:
    return tensor_type(value.shape, mlir_type(value.dtype))


def emit(
    g: Graph, inputs: Sequence[Value], dtype: DTypeLike, shape: Sequence[int], *ops: str
) -> Value:
    """In `ops`, `!out` stands for the result's type."""
    result = Value(np.dtype(dtype), tuple(shape))
    if result.size == 0:
        return constant(np.empty(shape, dtype))
    g.add(
        Step(
            g.origin,
            list(inputs),
            [result],
            ops=[op.replace("!out", type_of(result)) for op in ops],
        )
    )
    return result


def loops(count: int, first: int = 0) -> list[str]:
    return [f"d{first + loop}" for loop in range(count)]


def broadcast_indices(shape: Sequence[int], full: Sequence[int]) -> list[str]:
    skipped = len(full) - len(shape)
    return [f"d{axis}" if size == full[axis] else "0" for axis, size in enumerate(shape, skipped)]


def generic(
    g: Graph,
    compute: Callable[..., Scalar],
    operands: Sequence[tuple[Value, Sequence[str]]],
    dtype: DTypeLike,
    shape: Sequence[int],
    start: Value | None = None,
    reductions: int = 0,
) -> Value:
    """`compute` takes a `Body`, an element of each operand at its indices and, with a `start`, the
    result so far.

    The loops are d0, d1...: first those of the result's axes, then `reductions` more.
    """
    values = [value for value, _ in operands]
    if start is not None:
        start = expand(g, start, shape)
        if any(value.size == 0 for value in values):
            return start
    inputs = values + ([start] if start else [])
    body = Body(len(inputs))
    arguments = [Scalar(f"%x{n}", mlir_type(value.dtype)) for n, value in enumerate(values)]
    arguments.append(Scalar("%old", mlir_type(np.dtype(dtype))))
    result = compute(body, *arguments[: len(inputs)])

    domain = commas(loops(len(shape) + reductions))
    indices = [*(each for _, each in operands), loops(len(shape))]
    maps = commas(f"affine_map<({domain}) -> ({commas(each)})>" for each in indices)
    kinds = commas(['"parallel"'] * len(shape) + ['"reduction"'] * reductions)
    ins = (
        f"ins({commas(f'%in{n}' for n in range(len(values)))} : {commas(map(type_of, values))})"
        if values
        else ""
    )
    lines = "\n".join([*body.lines, f"linalg.yield {result.name} : {result.type}"])
    op = f"""%out = linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}
        {ins} outs({f"%in{len(values)}" if start else "%empty"} : !out) {{
        ^bb0({commas(f"{each.name}: {each.type}" for each in arguments)}):\n{lines}\n}} -> !out"""
    return emit(
        g,
        inputs + body.tables,
        dtype,
        shape,
        *([] if start else ["%empty = tensor.empty() : !out"]),
        op,
    )


def elementwise(
    g: Graph, compute: Callable[..., Scalar], inputs: Sequence[Value], dtype: DTypeLike
) -> Value:
    """Inputs broadcast. One that is a single known number becomes a scalar constant."""
    shape = np.broadcast_shapes(*(value.shape for value in inputs))

    def with_numbers(body: Body, *elements: Scalar) -> Scalar:
        rest = iter(elements)
        return compute(body, *(body.only(x) if _is_number(x) else next(rest) for x in inputs))

    operands = [(x, broadcast_indices(x.shape, shape)) for x in inputs if not _is_number(x)]
    return generic(g, with_numbers, operands, dtype, shape)


def expand(g: Graph, x: Value, shape: Sequence[int]) -> Value:
    if x.shape == tuple(shape):
        return x
    if _is_number(x):
        fill = Body()
        number = fill.only(x)
        filled = (
            f"%out = linalg.fill ins({number.name} : {number.type}) outs(%empty : !out) -> !out"
        )
        return emit(g, [], x.dtype, shape, *fill.lines, "%empty = tensor.empty() : !out", filled)
    return generic(
        g, lambda _, element: element, [(x, broadcast_indices(x.shape, shape))], x.dtype, shape
    )


def _groups(fine: Sequence[int], coarse: Sequence[int]) -> list[list[int]] | None:
    """The runs of axes of `fine` that make each axis of `coarse`, if there are such."""
    groups: list[list[int]] = []
    axis = 0
    for extent in coarse:
        groups.append([])
        while axis < len(fine) and (
            not groups[-1] or math.prod(fine[each] for each in groups[-1]) < extent
        ):
            groups[-1].append(axis)
            axis += 1
        if not groups[-1] or math.prod(fine[each] for each in groups[-1]) != extent:
            return None
    if groups:
        groups[-1] += range(axis, len(fine))
    return groups


def reshape(g: Graph, x: Value, shape: Sequence[int]) -> Value:
    shape = list(shape)
    if math.prod(shape) != x.size:
        raise Refusal(f"{x.size} elements cannot take the shape {shape}")
    if x.constant is not None:
        return constant(x.constant.reshape(shape), name=x.name)
    if list(x.shape) == shape:
        return x
    if (groups := _groups(x.shape, shape)) is not None:
        return emit(
            g,
            [x],
            x.dtype,
            shape,
            f"%out = tensor.collapse_shape %in0 {groups} : {type_of(x)} into !out",
        )
    if (groups := _groups(shape, x.shape)) is not None or x.size == 0:
        op = (
            f"%out = tensor.expand_shape %in0 {groups} output_shape {shape} : {type_of(x)} "
            "into !out"
        )
        return emit(g, [x], x.dtype, shape, op)
    return reshape(g, reshape(g, x, [x.size]), shape)


def along(g: Graph, x: Value, axis: int, rank: int) -> Value:
    """A list of numbers, shaped to broadcast along one axis of a tensor."""
    return reshape(g, x, [] if x.size == 1 else [x.size, *[1] * (rank - 1 - axis)])


def transpose(g: Graph, x: Value, order: Sequence[int]) -> Value:
    if x.constant is not None:
        return constant(x.constant.transpose(order), name=x.name)
    if list(order) == sorted(order):
        return x
    op = (
        f"%out = linalg.transpose ins(%in0 : {type_of(x)}) outs(%empty : !out) permutation = "
        f"{list(order)}"
    )
    return emit(
        g, [x], x.dtype, [x.shape[axis] for axis in order], "%empty = tensor.empty() : !out", op
    )


def part(g: Graph, x: Value, axis: int, positions: Sequence[int]) -> Value:
    """The slices along `axis` at these positions."""
    if x.constant is not None:
        return constant(x.constant.take(np.array(positions, np.int64), axis), name=x.name)
    step = positions[1] - positions[0] if len(positions) > 1 else 1
    if (
        not positions
        or step <= 0
        or list(positions) != list(range(positions[0], positions[-1] + 1, step))
    ):
        return take(g, x, constant(list(positions), np.int32), axis)
    if len(positions) == x.shape[axis]:
        return x
    offsets, sizes, strides = [0] * x.rank, list(x.shape), [1] * x.rank
    offsets[axis], sizes[axis], strides[axis] = positions[0], len(positions), step
    op = f"%out = tensor.extract_slice %in0{offsets} {sizes} {strides} : {type_of(x)} to !out"
    return emit(g, [x], x.dtype, sizes, op)


def take(g: Graph, x: Value, indices: Value, axis: int) -> Value:
    """ONNX's Gather."""
    shape = (*x.shape[:axis], *indices.shape, *x.shape[axis + 1 :])

    def compute(body: Body, index: Scalar) -> Scalar:
        before = [body.index(loop) for loop in range(axis)]
        after = [body.index(loop) for loop in range(axis + indices.rank, len(shape))]
        return body.read(x, [*before, body.position(index, x.shape[axis]), *after])

    return generic(g, compute, [(indices, loops(indices.rank, axis))], x.dtype, shape)


def pad(g: Graph, x: Value, low: Sequence[int], high: Sequence[int], fill: Value) -> Value:
    if not any([*low, *high]):
        return x
    shape = [sum(each) for each in zip(low, x.shape, high, strict=True)]
    if x.size == 0:
        return expand(g, reshape(g, fill, []), shape)
    body = Body(1)
    number = body.only(reshape(g, fill, []))
    op = f"""%out = tensor.pad %in0 low{list(low)} high{list(high)} {{
        ^bb0({commas(f"%i{axis}: index" for axis in range(x.rank))}):
        tensor.yield {number.name} : {number.type}
        }} : {type_of(x)} to !out"""
    return emit(g, [x, *body.tables], x.dtype, shape, *body.lines, op)


def concat(g: Graph, parts: Sequence[Value], axis: int) -> Value:
    shape = list(parts[0].shape)
    shape[axis] = sum(each.shape[axis] for each in parts)
    filled = [each for each in parts if each.size]
    if len(filled) == 1:
        return filled[0]
    names = commas(f"%in{n}" for n in range(len(filled)))
    op = f"%out = tensor.concat dim({axis}) {names} : ({commas(map(type_of, filled))}) -> !out"
    return emit(g, filled, parts[0].dtype, shape, op)


def signed_op(x: Value, stem: str) -> str:
    """The name of an integer op such as `max` or `div`, for the sign of `x`."""
    return f"{stem}{'u' if is_unsigned(x.dtype) else 's'}i"
