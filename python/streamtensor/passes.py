"""The passes of StreamTensor's API, and Lockstep's own for tiling, fusion and FIFO sizing.

Each changes the module in place. One that fails raises a `lockstep.Error` with the diagnostics,
and leaves the module as it was.
"""

from __future__ import annotations

import operator
import os

from lockstep.errors import InputError
from lockstep.program import PathLike
from streamtensor.ir import Module, NamedSequence


def _option(name: str, value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if hasattr(value, "__index__"):
        return str(operator.index(value))
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if not isinstance(value, str):
        raise TypeError(f"'{name}' cannot be a {type(value).__name__}")
    # Pass options have no escapes, only two kinds of quotes.
    quote = "'" if '"' in value else '"'
    if quote in value:
        raise InputError(f"'{name}' cannot hold both kinds of quotes")
    return quote + value + quote


def _pass(flag: str, **options: object) -> str:
    """Options that are None are left to the pass."""
    words = [
        f"{name.replace('_', '-')}={_option(name, value)}"
        for name, value in options.items()
        if value is not None
    ]
    return f"{flag}{{{' '.join(words)}}}" if words else flag


def _apply(module: Module, *passes: str, **options: object) -> None:
    """The options are the last pass's."""
    if not isinstance(module, Module):
        raise TypeError(f"a pass takes a streamtensor.ir.Module, found {type(module).__name__}")
    module.apply(",".join([*passes[:-1], _pass(passes[-1], **options)]))


def apply_affine_loop_normalize(module: Module) -> None:
    """Makes loops start at 0 with step 1."""
    _apply(module, "func.func(affine-loop-normalize)")


def apply_affine_scalrep(module: Module) -> None:
    """Forwards stores to loads, and drops dead accesses."""
    _apply(module, "func.func(affine-scalrep)")


def apply_affine_simplify_structures(module: Module) -> None:
    """Simplifies affine maps and sets."""
    _apply(module, "func.func(affine-simplify-structures)")


def apply_comprehensive_bufferize(module: Module) -> None:
    """Turns tensors into memrefs and tensor instances into buffers. Tasks lose their results."""
    _apply(module, "streamtensor-comprehensive-bufferize")


def apply_convert_dataflow_to_func(module: Module, create_kernel_wrapper: bool = True) -> None:
    """Outlines tasks as functions. With `create_kernel_wrapper`, a kernel wraps the calls."""
    _apply(
        module, "streamtensor-convert-dataflow-to-func", create_kernel_wrapper=create_kernel_wrapper
    )


def apply_convert_itensor_empty_to_instance(module: Module) -> None:
    """Gives each use of an empty itensor a FIFO of its own."""
    _apply(module, "streamtensor-convert-itensor-empty-to-instance")


def apply_convert_linalg_to_loops(module: Module) -> None:
    """Turns linalg ops on buffers into scf loops."""
    _apply(module, "convert-linalg-to-loops")


def apply_convert_memref_to_pointer(module: Module) -> None:
    """Turns external memrefs into flat pointers, for AXI ports and host code."""
    _apply(module, "streamtensor-convert-memref-to-pointer")


def apply_convert_tensor_empty_to_instance(module: Module) -> None:
    """Gives each use of an empty tensor a buffer of its own."""
    _apply(module, "streamtensor-convert-tensor-empty-to-instance")


def apply_convert_tensor_primitive_to_linalg(module: Module) -> None:
    """Rewrites the remaining movement of tensor data as generics."""
    _apply(module, "streamtensor-convert-tensor-primitive-to-linalg")


def apply_convert_tensor_to_kernel(module: Module) -> None:
    """Wraps ops on tensors as kernels."""
    _apply(module, "streamtensor-convert-tensor-to-kernel")


def apply_convert_tensor_to_linalg(module: Module) -> None:
    """Turns a pad into a fill and an insertion."""
    _apply(module, "convert-tensor-to-linalg")


def apply_decompose_tensor_ops(module: Module) -> None:
    """Splits compound tensor ops into simple ones."""
    _apply(module, "streamtensor-decompose-tensor-ops")


def apply_eliminate_empty_tensors(module: Module) -> None:
    """Reuses a later destination for an empty tensor."""
    _apply(module, "eliminate-empty-tensors")


def apply_ensure_itensor_single_use(module: Module) -> None:
    """Forks each stream that has several uses."""
    _apply(module, "streamtensor-ensure-itensor-single-use")


def apply_fold_itensor(module: Module) -> None:
    """Drops a FIFO and merges the buffers at its ends, where their orders match."""
    _apply(module, "streamtensor-fold-itensor")


def apply_fold_memref_alias_ops(module: Module) -> None:
    """Folds views into loads and stores."""
    _apply(module, "fold-memref-alias-ops")


def apply_fuse_linalg_fill(module: Module) -> None:
    """Replaces a constant fill by a select on a reduction's first step."""
    _apply(module, "streamtensor-fuse-linalg-fill")


def apply_generate_connectivity(module: Module, num_hbm_port: int = 32) -> None:
    """Maps memory ports to HBM channels."""
    _apply(module, "streamtensor-generate-connectivity", num_hbm_port=num_hbm_port)


def apply_generate_directive(
    module: Module, num_uram: int, num_bram: int, size_lutram_in_bit: int, platform_num_bram: int
) -> None:
    """Chooses dataflow regions, pipelined loops, partitions and memory kinds within the budgets."""
    if (least := min(num_uram, num_bram, size_lutram_in_bit, platform_num_bram)) < 0:
        raise InputError(f"a budget cannot be negative, and one is {least}")
    _apply(
        module,
        "streamtensor-generate-directive",
        num_uram=num_uram,
        num_bram=num_bram,
        size_lutram_in_bit=size_lutram_in_bit,
        platform_num_bram=platform_num_bram,
    )


def apply_generate_runtime_host_func(
    module: Module, host_func_name: str, timeout_in_ms: int = 1000
) -> None:
    """Adds a host function that transfers the data, launches the kernel and waits."""
    _apply(
        module,
        "streamtensor-generate-runtime-host-func",
        host_func_name=host_func_name,
        timeout_in_ms=timeout_in_ms,
    )


def apply_linalg_fake_quantize(
    module: Module, quan_bits: int = 8, const_quan_bits: int = 8
) -> None:
    """Retypes floats as integers. The result is a new program."""
    _apply(
        module,
        "streamtensor-linalg-fake-quantize",
        quan_bits=quan_bits,
        const_quan_bits=const_quan_bits,
    )


def apply_linalg_fold_unit_extent_dims(module: Module) -> None:
    """Removes dimensions of size 1."""
    _apply(module, "linalg-fold-unit-extent-dims")


def apply_linalg_fuse_elementwise_ops(module: Module) -> None:
    """Merges elementwise producers into their consumers."""
    _apply(module, "linalg-fuse-elementwise-ops")


def apply_linalg_generalize_named_ops(module: Module) -> None:
    """Turns named ops into generics."""
    _apply(module, "linalg-generalize-named-ops")


def apply_linalg_inline_scalar_operands(module: Module) -> None:
    """Moves scalar operands into a generic's body."""
    _apply(module, "linalg-inline-scalar-operands")


def apply_lower_itensor_to_stream(module: Module) -> None:
    """Turns itensor instances into FIFOs, and their reads and writes into stream ops."""
    _apply(module, "streamtensor-lower-itensor-to-stream")


def apply_lower_pack_unpack(module: Module, constant_folding: bool = False) -> None:
    """Expands packs and unpacks into reshapes and transposes, or folds them into constants."""
    _apply(module, "streamtensor-lower-pack-unpack", constant_folding=constant_folding)


def apply_lower_quantize_ops(module: Module) -> None:
    """Turns quantize and dequantize ops into arithmetic."""
    _apply(module, "streamtensor-lower-quantize-ops")


def apply_materialize_directive(module: Module) -> None:
    """Puts the chosen directives into the IR, for the emitter."""
    _apply(module, "streamtensor-materialize-directive")


def apply_materialize_kernel(module: Module) -> None:
    """Makes a kernel's transfers and converters explicit tasks."""
    _apply(module, "streamtensor-materialize-kernel")


def apply_merge_data_driven_task(module: Module) -> None:
    """Merges tasks that run only on stream data."""
    _apply(module, "streamtensor-merge-data-driven-task")


def apply_merge_task_chain(module: Module) -> None:
    """Merges a straight chain of tasks into one."""
    _apply(module, "streamtensor-merge-task-chain")


def apply_pack_kernel_interface(module: Module) -> None:
    """Stores external tensors tile by tile, for bursts."""
    _apply(module, "streamtensor-pack-kernel-interface")


def apply_raise_extract_slice_to_chunk(module: Module) -> None:
    """Turns slices that partition a tensor into one chunk op."""
    _apply(module, "streamtensor-raise-extract-slice-to-chunk")


def apply_raise_scf_to_affine(module: Module) -> None:
    """Turns scf loops and memref accesses into affine ones."""
    _apply(module, "streamtensor-raise-scf-to-affine")


def apply_simplify_task_structure(module: Module) -> None:
    """Removes empty tasks and trivial nesting."""
    _apply(module, "streamtensor-simplify-task-structure")


def apply_strip_annotations(module: Module, annotation_name: str) -> None:
    """Deletes the attribute of that name everywhere."""
    _apply(module, "streamtensor-strip-annotations", annotation_name=annotation_name)


def apply_transform_sequence(
    module: Module, sequence: NamedSequence | str, delete_sequence: bool = True
) -> None:
    """Runs one of the module's named transform sequences, then by default deletes it."""
    if isinstance(sequence, NamedSequence):
        own = module.named_sequence(sequence.name)
        if sequence.module is not module and sequence.text != own.text:
            raise InputError(f"the sequence '{sequence.name}' is another module's")
        sequence = sequence.name
    _apply(
        module,
        "streamtensor-transform-interpreter",
        sequence=sequence,
        delete_sequence=delete_sequence,
    )


def apply_vectorize_itensor(module: Module, max_vectorize_bitwidth: int = 4096) -> None:
    """Makes FIFO tokens vectors that match the unrolling."""
    _apply(module, "streamtensor-vectorize-itensor", max_vectorize_bitwidth=max_vectorize_bitwidth)


def apply_widen_kernel_interface(module: Module, max_widen_bitwidth: int = 512) -> None:
    """Groups external elements into bus words."""
    _apply(module, "streamtensor-widen-kernel-interface", max_widen_bitwidth=max_widen_bitwidth)


# The rest are Lockstep's own. `board` is a name or a file, as for the command.


def apply_split_sliced_ops(module: Module) -> None:
    """Computes each slice of a generic's result, such as Q, K and V, by an op of its own."""
    _apply(module, "lockstep-split-sliced-ops")


def apply_absorb_cheap_ops(module: Module) -> None:
    """Moves transposes, broadcasts and widening casts into each of their users."""
    _apply(module, "lockstep-absorb-cheap-ops")


def apply_fuse_elementwise(module: Module) -> None:
    """Computes an elementwise op inside its only user, unless that would repeat it."""
    _apply(module, "lockstep-fuse-elementwise")


def apply_plan_tiles(module: Module, board: PathLike | None = None, dsp: int | None = None) -> None:
    """Makes generics of all ops, and gives each a schedule that balances them under `dsp`."""
    _apply(
        module,
        "lockstep-name-layers",
        "lockstep-generalize-ops{keep-concats=true}",
        "streamtensor-decompose-tensor-ops{only-chunks=true}",
        "streamtensor-convert-tensor-primitive-to-linalg",
        "lockstep-expand-integer-ops",
        "lockstep-legalize-generics",
        "lockstep-plan-tiles",
        board=board,
        dsp=dsp,
    )


def apply_tile_generics(module: Module) -> None:
    """Tiles each generic by its unroll factors."""
    _apply(module, "lockstep-tile-generics")


def apply_fuse_kernels(
    module: Module, board: PathLike | None = None, memory_kib: int | None = None
) -> None:
    """Joins kernels while they fit in memory, with a converter where tile orders differ."""
    _apply(module, "lockstep-fuse-kernels", board=board, memory_kib=memory_kib)


def apply_schedule_tasks(module: Module, board: PathLike | None = None) -> None:
    """Gives each op of each task a cycle. It takes streams and memrefs, or any later level."""
    _apply(
        module,
        "lockstep-convert-func-to-dataflow",
        "lockstep-absorb-pragmas",
        "lockstep-build-sum-trees",
        "convert-linalg-to-loops",
        "fold-memref-alias-ops",
        "lockstep-lower-affine-loops",
        _pass("lockstep-insert-memory-ports", board=board),
        "lockstep-pipeline-loops",
        "cse",
        "lockstep-schedule-tasks",
        board=board,
    )


def apply_size_fifos(
    module: Module, depth: int | None = None, board: PathLike | None = None
) -> None:
    """Gives each FIFO of a scheduled module a depth, or forces `depth` on all."""
    _apply(module, "lockstep-size-fifos", depth=depth, board=board)


def apply_place_tasks(module: Module, board: PathLike | None = None) -> None:
    """Puts each task of a scheduled module on a die."""
    _apply(module, "lockstep-place-tasks", board=board)
