"""Removes what would copy a weight on every run, or compute in f64 for nothing."""

from torch_mlir import ir

from .rewriting import body_of, commas, nested_ops, ops_of, producer, splice, tensor_type


def simplify(function: ir.Operation) -> None:
    """Every rewrite here is exact. Ops that lose their users are left for `canonicalize`."""
    for name, rewrite in (
        ("arith.truncf", _round_constant),
        ("linalg.batch_matmul", _share_matrix),
        ("linalg.matmul", _read_in_place),
    ):
        for op in nested_ops(function):
            if op.name == name:
                rewrite(op)


def _round_constant(op: ir.Operation) -> None:
    """Python's numbers arrive as f64, and upstream folds their conversion only when it is exact."""
    constant = producer(op.operands[0], "arith.constant")
    if constant is not None and isinstance(op.result.type, ir.FloatType):
        rounded = ir.FloatAttr.get(op.result.type, constant.attributes["value"].value)
        splice(op, {}, f"%rounded = arith.constant {rounded}\nreturn %rounded : {op.result.type}")


def _share_matrix(op: ir.Operation) -> None:
    """A batch of products with copies of one matrix is a single product with more rows."""
    left, right, start = op.operands
    if not all(operand.type.has_static_shape for operand in op.operands):
        return
    matrix = _repeated_matrix(right)
    if matrix is None:
        return
    batch, rows, depth = left.type.shape
    flat_left = tensor_type([batch * rows, depth], left.type.element_type)
    flat = tensor_type([batch * rows, start.type.shape[2]], start.type.element_type)
    snippet = f"""
        %rows = tensor.collapse_shape %left [[0, 1], [2]] : {left.type} into {flat_left}
        %flat = tensor.collapse_shape %start [[0, 1], [2]] : {start.type} into {flat}
        %product = linalg.matmul ins(%rows, %matrix : {flat_left}, {matrix.type})
            outs(%flat : {flat}) -> {flat}
        %result = tensor.expand_shape %product [[0, 1], [2]] output_shape {start.type.shape}
            : {flat} into {start.type}
        return %result : {start.type}"""
    splice(op, {"left": left, "matrix": matrix, "start": start}, snippet)


def _repeated_matrix(value: ir.Value) -> ir.Value | None:
    """The matrix that `value` repeats along all but its last two axes, if there is one."""
    shape = value.type.shape[-2:]
    while value.type.rank > 2:
        op = producer(value, "tensor.expand_shape", "tensor.collapse_shape", "linalg.generic")
        if op is None or (op.name == "linalg.generic" and not _is_broadcast(op)):
            return None
        value = op.operands[0]
        if value.type.shape[-2:] != shape:
            return None
    return value


def _maps(generic: ir.Operation) -> list[ir.AffineMap]:
    return [attribute.value for attribute in generic.attributes["indexing_maps"]]


def _is_broadcast(generic: ir.Operation) -> bool:
    """Whether the op only copies its one input, keeping the last two axes where they are."""
    if len(generic.operands) != 2 or list(ops_of(generic)[0].operands) != [
        body_of(generic).arguments[0]
    ]:
        return False
    read, written = _maps(generic)
    return len(ops_of(generic)) == 1 and list(read.results)[-2:] == list(written.results)[-2:]


def _is_widening(generic: ir.Operation) -> bool:
    steps = ops_of(generic)
    return (
        len(generic.operands) == 2
        and [step.name for step in steps] == ["arith.extf", "linalg.yield"]
        and steps[0].operands[0] == body_of(generic).arguments[0]
        and steps[1].operands[0] == steps[0].result
        and _maps(generic)[0] == _maps(generic)[1]
    )


def _read_in_place(op: ir.Operation) -> None:
    """linalg.matmul can itself transpose and widen what it reads."""
    left, left_axes = _stored_form(op.operands[0], ["m", "k"])
    right, right_axes = _stored_form(op.operands[1], ["k", "n"])
    start = op.operands[2]
    if [left, right, start] == list(op.operands):
        return
    maps = commas(
        f"affine_map<(m, n, k) -> ({commas(axes)})>" for axes in (left_axes, right_axes, "mn")
    )
    snippet = f"""
        %product = linalg.matmul indexing_maps = [{maps}]
            ins(%left, %right : {left.type}, {right.type})
            outs(%start : {start.type}) -> {start.type}
        return %product : {start.type}"""
    splice(op, {"left": left, "right": right, "start": start}, snippet)


def _stored_form(value: ir.Value, axes: list[str]) -> tuple[ir.Value, list[str]]:
    op = producer(value, "linalg.transpose", "linalg.generic")
    if op is not None and op.name == "linalg.transpose":
        return _stored_form(op.operands[0], [axes[axis] for axis in op.attributes["permutation"]])
    if op is not None and _is_widening(op):
        return _stored_form(op.operands[0], axes)
    return value, axes
