"""Small tools for editing IR through torch-mlir's Python bindings."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from torch_mlir import ir

# In a snippet, stands for the body of the op that is being replaced.
OLD_BODY = "snippet.old_body"


def nested_ops(op: ir.Operation) -> Iterator[ir.Operation]:
    """Yields every op within `op`, inner ones first. The one yielded may be erased."""
    for region in op.regions:
        for block in region.blocks:
            for inner in list(block.operations):
                yield from nested_ops(inner.operation)
                yield inner.operation


def body_of(op: ir.Operation) -> ir.Block:
    return op.regions[0].blocks[0]


def ops_of(op: ir.Operation) -> list[ir.Operation]:
    return [inner.operation for inner in body_of(op).operations]


def producer(value: ir.Value, *names: str) -> ir.Operation | None:
    """The op that defines `value`, if it has one of these names."""
    owner = value.owner
    if isinstance(owner, ir.Block) or owner.operation.name not in names:
        return None
    return owner.operation


def commas(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


def tensor_type(shape: Sequence[int], element: object) -> str:
    return f"tensor<{''.join(f'{extent}x' for extent in shape)}{element}>"


def elementwise(rank: int, operands: int) -> str:
    """The attributes of a linalg.generic that visits all of its operands alike."""
    loops = commas(f"d{axis}" for axis in range(rank))
    maps = commas([f"affine_map<({loops}) -> ({loops})>"] * operands)
    kinds = commas(['"parallel"'] * rank)
    return f"{{indexing_maps = [{maps}], iterator_types = [{kinds}]}}"


def splice(op: ir.Operation, values: Mapping[str, ir.Value], snippet: str) -> None:
    """Replaces `op` with `snippet`: a function's body, which reads `values` by their names."""
    arguments = commas(f"%{name}: {value.type}" for name, value in values.items())
    results = commas(result.type for result in op.results)
    parsed = ir.Module.parse(
        f"func.func @snippet({arguments}) -> ({results}) {{\n{snippet}\n}}", op.context
    )
    function = parsed.body.operations[0].operation
    for argument, value in zip(body_of(function).arguments, values.values(), strict=True):
        argument.replace_all_uses_with(value)
    for inner in nested_ops(function):
        inner.location = op.location
        if inner.name == OLD_BODY:
            _inline_body(op, inner)
    *steps, returned = ops_of(function)
    for step in steps:
        step.move_before(op)
    for old, new in zip(op.results, returned.operands, strict=True):
        old.replace_all_uses_with(new)
    returned.erase()
    op.erase()


def _inline_body(op: ir.Operation, placeholder: ir.Operation) -> None:
    copies = dict(zip(body_of(op).arguments, placeholder.operands, strict=True))
    *steps, yielded = ops_of(op)
    for step in steps:
        copy = step.clone(ir.InsertionPoint(placeholder))
        for position, operand in enumerate(step.operands):
            copy.operands[position] = copies.get(operand, operand)
        copies.update(zip(step.results, copy.results, strict=True))
    for result, operand in zip(placeholder.results, yielded.operands, strict=True):
        result.replace_all_uses_with(copies.get(operand, operand))
    placeholder.erase()
