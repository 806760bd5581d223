"""Rewrites the ops of torch-mlir's own `tm_tensor` dialect as upstream ops."""

import re
from collections.abc import Callable

from torch_mlir import ir

from .rewriting import OLD_BODY, commas, elementwise, nested_ops, ops_of, splice, tensor_type


def expand_tm_tensor(function: ir.Operation) -> None:
    """Leaves alone an op that it does not know, or whose shapes are open."""
    for op in nested_ops(function):
        expand = _EXPANSIONS.get(op.name)
        if expand and all(operand.type.has_static_shape for operand in op.operands):
            expand(op)


def _property(op: ir.Operation, pattern: str) -> str:
    # The bindings do not know this dialect, so its properties can only be read from the text.
    found = re.search(
        pattern, op.get_asm(skip_regions=True, use_local_scope=True, assume_verified=True)
    )
    assert found, pattern
    return found[1]


def _combine(
    result: str, first: str, second: str, into: str, shape: list[int], element: ir.Type
) -> str:
    """Text that applies the op's body to two tensors, element by element."""
    both = tensor_type(shape, element)
    return f"""
        {result} = linalg.generic {elementwise(len(shape), 3)}
            ins({first}, {second} : {both}, {both}) outs({into} : {both}) {{
        ^bb0(%a: {element}, %b: {element}, %unused: {element}):
          %combined = "{OLD_BODY}"(%a, %b) : ({element}, {element}) -> {element}
          linalg.yield %combined : {element}
        }} -> {both}"""


def _scan(op: ir.Operation) -> None:
    """Each round combines elements twice as far apart as the last, all of them in parallel."""
    if _property(op, r"inclusive = (\w+)") != "true" or any(op.results[1].uses):
        return
    axis = int(_property(op, r"dimension = (\d+)"))
    whole = op.operands[0].type
    ones = [1] * whole.rank
    text, done, distance = "", "%source", 1
    while distance < whole.shape[axis]:
        shape = list(whole.shape)
        shape[axis] -= distance
        part = tensor_type(shape, whole.element_type)
        later = [distance if each == axis else 0 for each in range(whole.rank)]
        text += f"""
            %early{distance} = tensor.extract_slice {done}{[0] * whole.rank} {shape} {ones}
                : {whole} to {part}
            %late{distance} = tensor.extract_slice {done}{later} {shape} {ones} : {whole} to {part}
            %new{distance} = tensor.empty() : {part}"""
        text += _combine(
            f"%both{distance}",
            f"%early{distance}",
            f"%late{distance}",
            f"%new{distance}",
            shape,
            whole.element_type,
        )
        text += f"""
            %done{distance} = tensor.insert_slice %both{distance} into {done}{later} {shape} {ones}
                : {part} into {whole}"""
        done = f"%done{distance}"
        distance *= 2
    text += f"\nreturn {done}, %total : {whole}, {op.results[1].type}"
    splice(op, {"source": op.operands[0], "total": op.operands[2]}, text)


def _scatter(op: ir.Operation) -> None:
    """A loop over the updates, in order, since two may name one place. An index may be negative."""
    updates, indices, target = (operand.type for operand in op.operands)
    axes = [int(axis) for axis in _property(op, r"dimension_map = array<i64: ([^>]*)>").split(",")]
    count, *window = updates.shape
    shape = [1] * (target.rank - len(window)) + window
    element = target.element_type
    part = tensor_type(shape, element)
    row = tensor_type([1, *window], element)
    starts = commas(f"%at{axis}" if axis in axes else 0 for axis in range(target.rank))
    place = f"[{starts}] {shape} {[1] * len(shape)}"
    offsets = "".join(
        f"""
          %column{axis} = arith.constant {column} : index
          %index{axis} = tensor.extract %indices[%n, %column{axis}] : {indices}
          %given{axis} = arith.index_cast %index{axis} : {indices.element_type} to index
          %extent{axis} = arith.constant {target.shape[axis]} : index
          %from_end{axis} = arith.addi %given{axis}, %extent{axis} : index
          %negative{axis} = arith.cmpi slt, %given{axis}, %zero : index
          %at{axis} = arith.select %negative{axis}, %from_end{axis}, %given{axis} : index"""
        for column, axis in enumerate(axes)
    )
    text = f"""
        %zero = arith.constant 0 : index
        %one = arith.constant 1 : index
        %count = arith.constant {count} : index
        %result = scf.for %n = %zero to %count step %one iter_args(%so_far = %target) -> {target} {{
          {offsets}
          %row = tensor.extract_slice %updates[{commas(["%n"] + ["0"] * len(window))}]
              {[1, *window]} {[1] * updates.rank} : {updates} to {row}
          {_with_rank("%update", "%row", [1, *window], shape, element)}
          %old = tensor.extract_slice %so_far{place} : {target} to {part}
          %empty = tensor.empty() : {part}
          {_combine("%new", "%update", "%old", "%empty", shape, element)}
          %next = tensor.insert_slice %new into %so_far{place} : {part} into {target}
          scf.yield %next : {target}
        }}
        return %result : {target}"""
    splice(op, dict(zip(("updates", "indices", "target"), op.operands, strict=True)), text)


def _with_rank(result: str, source: str, old: list[int], new: list[int], element: ir.Type) -> str:
    """Text that adds or drops leading extents of one."""
    before, after = tensor_type(old, element), tensor_type(new, element)
    extra = abs(len(old) - len(new))
    groups = [list(range(extra + 1))] + [
        [axis] for axis in range(extra + 1, max(len(old), len(new)))
    ]
    if len(new) > len(old):
        expanded = f"tensor.expand_shape {source} {groups} output_shape {new}"
        return f"{result} = {expanded} : {before} into {after}"
    if len(new) < len(old):
        return f"{result} = tensor.collapse_shape {source} {groups} : {before} into {after}"
    return f"{result} = tensor.cast {source} : {before} to {after}"


def _sort(op: ir.Operation) -> None:
    """A bitonic network orders the positions, stably, and the operands are gathered by them."""
    axis = int(_property(op, r"dimension = (\d+)"))
    keys = op.operands[0].type
    length = keys.shape[axis]
    if length < 2:
        for result, operand in zip(op.results, op.operands, strict=True):
            result.replace_all_uses_with(operand)
        op.erase()
        return

    # In each round, position p meets p xor the round's mask. One beyond the end is as good as last.
    masks = []
    for level in range((length - 1).bit_length()):
        masks += [(2 << level) - 1] + [1 << bit for bit in reversed(range(level))]
    order = tensor_type(keys.shape, "i64")
    indices = "\n".join(f"%i{each} = linalg.index {each} : index" for each in range(keys.rank))

    def at(position: str) -> str:
        return commas(position if each == axis else f"%i{each}" for each in range(keys.rank))

    text = f"""
        %zero = arith.constant 0 : index
        %one = arith.constant 1 : index
        %length = arith.constant {length} : index
        %rounds = arith.constant {len(masks)} : index
        %masks = arith.constant dense<{masks}> : tensor<{len(masks)}xi64>
        %blank = tensor.empty() : {order}
        %unsorted = linalg.generic {elementwise(keys.rank, 1)} outs(%blank : {order}) {{
        ^bb0(%unused: i64):
          %index = linalg.index {axis} : index
          %position = arith.index_cast %index : index to i64
          linalg.yield %position : i64
        }} -> {order}
        %order = scf.for %round = %zero to %rounds step %one
            iter_args(%so_far = %unsorted) -> {order} {{
          %bits = tensor.extract %masks[%round] : tensor<{len(masks)}xi64>
          %mask = arith.index_cast %bits : i64 to index
          %empty = tensor.empty() : {order}
          %next = linalg.generic {elementwise(keys.rank, 2)}
              ins(%so_far : {order}) outs(%empty : {order}) {{
          ^bb0(%mine: i64, %unused: i64):
            {indices}
            %flipped = arith.xori %i{axis}, %mask : index
            %inside = arith.cmpi ult, %flipped, %length : index
            %partner = arith.select %inside, %flipped, %i{axis} : index
            %theirs = tensor.extract %so_far[{at("%partner")}] : {order}
            %my_place = arith.index_cast %mine : i64 to index
            %their_place = arith.index_cast %theirs : i64 to index
            %my_key = tensor.extract %operand0[{at("%my_place")}] : {keys}
            %their_key = tensor.extract %operand0[{at("%their_place")}] : {keys}
            {_may_precede(op, "%forward", "%my_key", "%their_key")}
            {_may_precede(op, "%backward", "%their_key", "%my_key")}
            %earlier = arith.cmpi slt, %mine, %theirs : i64
            %tie = arith.andi %forward, %backward : i1
            %first = arith.select %tie, %earlier, %forward : i1
            %upper = arith.cmpi ugt, %i{axis}, %partner : index
            %keep = arith.xori %first, %upper : i1
            %chosen = arith.select %keep, %mine, %theirs : i64
            linalg.yield %chosen : i64
          }} -> {order}
          scf.yield %next : {order}
        }}"""
    for number, operand in enumerate(op.operands):
        element = operand.type.element_type
        text += f"""
            %empty{number} = tensor.empty() : {operand.type}
            %sorted{number} = linalg.generic {elementwise(keys.rank, 2)}
                ins(%order : {order}) outs(%empty{number} : {operand.type}) {{
            ^bb0(%position: i64, %unused: {element}):
              {indices}
              %place = arith.index_cast %position : i64 to index
              %value = tensor.extract %operand{number}[{at("%place")}] : {operand.type}
              linalg.yield %value : {element}
            }} -> {operand.type}"""
    text += f"""
        return {commas(f"%sorted{number}" for number in range(len(op.results)))}
            : {commas(result.type for result in op.results)}"""
    splice(op, {f"operand{number}": operand for number, operand in enumerate(op.operands)}, text)


def _may_precede(sort: ir.Operation, result: str, a: str, b: str) -> str:
    """Text for the sort's comparison, but with NaN as the largest value, as PyTorch has it."""
    comparison = ops_of(sort)[0]
    predicate = _property(comparison, r"arith\.cmp[fi] (\w+)")
    element = sort.operands[0].type.element_type
    if comparison.name == "arith.cmpi":
        return f"{result} = arith.cmpi {predicate}, {a}, {b} : {element}"
    larger = a if predicate.endswith("ge") else b
    return f"""
        {result}_ordered = arith.cmpf {predicate}, {a}, {b} : {element}
        {result}_nan = arith.cmpf uno, {larger}, {larger} : {element}
        {result} = arith.ori {result}_ordered, {result}_nan : i1"""


_EXPANSIONS: dict[str, Callable[[ir.Operation], None]] = {
    "tm_tensor.scan": _scan,
    "tm_tensor.scatter": _scatter,
    "tm_tensor.sort": _sort,
}
