"""Assertions for what the frameworks refuse at run time, and linalg leaves undefined."""

from torch_mlir import ir

from .rewriting import nested_ops, producer

# The operand that is indexed. The indices follow it.
_INDEXED = {
    "tensor.extract": 0,
    "tensor.extract_slice": 0,
    "tensor.insert": 1,
    "tensor.insert_slice": 1,
}
_DIVISIONS = {
    f"arith.{name}"
    for name in ("divsi", "divui", "remsi", "remui", "floordivsi", "ceildivsi", "ceildivui")
}


def add_guards(entry: ir.Operation) -> None:
    """Asserts that each index and integer divisor that comes from data is valid."""
    for op in list(nested_ops(entry)):
        operands = list(op.operands)
        if op.name in _INDEXED:
            tensor, *indices = operands[_INDEXED[op.name] :]
            for index, (extent, size) in zip(indices, _indexed_axes(op, tensor), strict=False):
                if min(extent, size) >= 0 and _depends_on_data(index):
                    message = f"an index is outside a size of {extent}"
                    _require(op, "ult", index, extent - size + 1, message)
        elif op.name in _DIVISIONS:
            divisor = operands[1]
            if not isinstance(divisor.type, ir.ShapedType) and _depends_on_data(divisor):
                _require(op, "ne", divisor, 0, "an integer is divided by zero")


def _indexed_axes(op: ir.Operation, tensor: ir.Value) -> list[tuple[int, int]]:
    """Each axis that an operand indexes: its extent, and how many elements the op takes of it."""
    shape = tensor.type.shape
    if "static_offsets" not in op.attributes:
        return [(extent, 1) for extent in shape]
    axes = zip(shape, op.attributes["static_sizes"], op.attributes["static_offsets"], strict=True)
    return [(extent, size) for extent, size, offset in axes if offset < 0]


def _depends_on_data(start: ir.Value) -> bool:
    pending, seen = [start], set()
    while pending:
        value = pending.pop()
        if value in seen:
            continue
        seen.add(value)
        if isinstance(value.owner, ir.Block):
            # Loops count in `index`, and no tensor of a model holds one.
            if not isinstance(value.type, ir.IndexType):
                return True
        elif producer(value, "tensor.extract") or len(value.owner.regions):
            return True
        else:
            pending += value.owner.operands
    return False


def _require(op: ir.Operation, relation: str, value: ir.Value, bound: int, message: str) -> None:
    # The numbers of arith's predicates.
    predicate = {"ne": 1, "ult": 6}[relation]
    with ir.InsertionPoint(op), op.location:
        limit = ir.Operation.create(
            "arith.constant",
            [value.type],
            attributes={"value": ir.IntegerAttr.get(value.type, bound)},
        )
        holds = ir.Operation.create(
            "arith.cmpi",
            [ir.IntegerType.get_signless(1)],
            [value, limit.result],
            {"predicate": ir.IntegerAttr.get(ir.IntegerType.get_signless(64), predicate)},
        )
        ir.Operation.create("cf.assert", [], [holds.result], {"msg": ir.StringAttr.get(message)})
