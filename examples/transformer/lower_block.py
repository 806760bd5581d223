"""Takes a transformer block from linalg to a host function, and checks it after every pass."""

from collections.abc import Callable
from typing import Concatenate, ParamSpec

import torch

import lockstep
from streamtensor import passes
from streamtensor.ir import Module

Options = ParamSpec("Options")

torch.manual_seed(0)
block = torch.nn.TransformerEncoderLayer(
    d_model=8, nhead=2, dim_feedforward=16, activation="gelu", batch_first=True, norm_first=True
).eval()
tokens = torch.randn(16, 4, 8)
source = lockstep.quantize(lockstep.from_torch(block, (tokens[:1],)), tokens)
module = Module(source)


def step(
    apply: Callable[Concatenate[Module, Options], None],
    *args: Options.args,
    **kwargs: Options.kwargs,
) -> None:
    """Applies one pass, and has the interpreter compare the result with the source."""
    before = str(module)
    apply(module, *args, **kwargs)
    report = lockstep.check(source, against=module, sets=1)
    change = "unchanged" if str(module) == before else f"{len(str(module).splitlines())} lines"
    print(f"{apply.__name__:42}{change:14}{report.verdict}")
    assert report.verdict == "agree", report


levels = {"linalg": module.clone()}
step(passes.apply_convert_tensor_to_linalg)
step(passes.apply_linalg_generalize_named_ops)
step(passes.apply_linalg_fold_unit_extent_dims)
step(passes.apply_eliminate_empty_tensors)
step(passes.apply_linalg_inline_scalar_operands)
step(passes.apply_split_sliced_ops)
step(passes.apply_convert_tensor_primitive_to_linalg)
step(passes.apply_absorb_cheap_ops)
# Unlike apply_linalg_fuse_elementwise_ops, this repeats no work in each step of a product.
step(passes.apply_fuse_elementwise)
step(passes.apply_plan_tiles)
step(passes.apply_tile_generics)
levels["tiles"] = module.clone()

step(passes.apply_convert_tensor_to_kernel)
step(passes.apply_fuse_kernels)
step(passes.apply_ensure_itensor_single_use)
step(passes.apply_materialize_kernel)
step(passes.apply_fold_itensor)
step(passes.apply_convert_itensor_empty_to_instance)
step(passes.apply_vectorize_itensor)
levels["itensors"] = module.clone()

step(passes.apply_lower_itensor_to_stream)
step(passes.apply_comprehensive_bufferize)
levels["streams"] = module.clone()

step(passes.apply_generate_directive, 960, 1776, size_lutram_in_bit=1 << 24, platform_num_bram=0)
step(passes.apply_convert_linalg_to_loops)
step(passes.apply_fold_memref_alias_ops)
step(passes.apply_raise_scf_to_affine)
step(passes.apply_affine_loop_normalize)
step(passes.apply_affine_simplify_structures)
step(passes.apply_materialize_directive)
step(passes.apply_affine_scalrep)
levels["directives"] = module.clone()

step(passes.apply_convert_dataflow_to_func)
step(passes.apply_convert_memref_to_pointer)
levels["functions"] = module.clone()

step(passes.apply_generate_connectivity)
step(passes.apply_generate_runtime_host_func, "host")
levels["host"] = module.clone()

# Compiling resumes from any of these.
for level, form in levels.items():
    print(f"from {level:12}{lockstep.estimate(form).cycles:8} cycles")

# The last is also a Vitis project, which `lockstep.compile(module, target="hls")` writes.
on_hls = lockstep.check(module, source.inputs, expected=source.expected, paths=["hls"], sets=0)
print(on_hls)
