#include "golden/passes/UpstreamPasses.h"

#include "llvm/ADT/StringMap.h"

namespace lockstep {

/// These keep every float op and its order. They may still fold an op whose result is open.
static constexpr llvm::StringLiteral exact = R"(
  affine-data-copy-generate affine-expand-index-ops affine-expand-index-ops-as-affine
  affine-fold-memref-alias-ops affine-loop-coalescing affine-loop-invariant-code-motion
  affine-loop-normalize affine-loop-unroll affine-pipeline-data-transfer affine-raise-from-memref
  affine-scalrep affine-simplify-min-max affine-simplify-structures arith-emulate-wide-int
  arith-int-range-narrowing arith-unsigned-when-equivalent bubble-down-memory-space-casts
  buffer-deallocation-pipeline buffer-deallocation-simplification buffer-hoisting
  buffer-loop-hoisting buffer-results-to-out-params bufferization-lower-deallocations
  canonicalize control-flow-sink convert-arith-to-llvm convert-bufferization-to-memref
  convert-cf-to-llvm convert-elementwise-to-linalg convert-func-to-llvm convert-index-to-llvm
  convert-linalg-to-affine-loops convert-linalg-to-loops convert-linalg-to-parallel-loops
  convert-scf-to-cf convert-tensor-to-linalg convert-ub-to-llvm cse
  drop-equivalent-buffer-results duplicate-function-elimination eliminate-empty-tensors
  empty-tensor-to-alloc-tensor ensure-debug-info-scope-on-llvm-func expand-realloc
  expand-strided-metadata finalize-memref-to-llvm flatten-memref fold-memref-alias-ops
  fold-tensor-subset-ops generate-runtime-verification inline int-range-optimizations
  lift-cf-to-scf linalg-detensorize linalg-fold-unit-extent-dims linalg-fuse-elementwise-ops
  linalg-generalize-named-ops linalg-inline-scalar-operands llvm-add-comdats
  llvm-legalize-for-export llvm-request-c-wrappers llvm-use-default-visibility
  loop-invariant-code-motion loop-invariant-subset-hoisting lower-affine lower-vector-mask
  lower-vector-to-from-elements-to-shuffle-tree mem2reg memref-emulate-wide-int memref-expand
  normalize-memrefs one-shot-bufferize optimize-allocation-liveness
  ownership-based-buffer-deallocation print-ir print-op-stats promote-buffers-to-stack
  reconcile-unrealized-casts reify-result-shapes remove-dead-values
  resolve-ranked-shaped-type-result-dims resolve-shaped-type-result-dims sccp
  scf-for-loop-canonicalization scf-for-loop-peeling scf-for-loop-range-folding
  scf-for-loop-specialization scf-for-to-while scf-forall-to-for scf-forall-to-parallel
  scf-parallel-for-to-nested-fors scf-parallel-loop-specialization set-llvm-module-datalayout
  sroa strip-debuginfo symbol-dce symbol-privatize topological-sort view-op-graph)";

/// These may change the order or the width of float ops, or are not known to keep them.
static constexpr llvm::StringLiteral reordering = R"(
  acc-if-clause-lowering acc-implicit-data acc-implicit-declare acc-implicit-routine
  acc-legalize-serial acc-loop-tiling acc-specialize-for-device acc-specialize-for-host
  affine-loop-fusion affine-loop-tile affine-loop-unroll-jam affine-parallelize
  affine-super-vectorize amdgpu-emulate-atomics amdgpu-fold-memrefs-ops amdgpu-maskedload-to-load
  amdgpu-resolve-strided-metadata arith-emulate-unsupported-floats arith-expand
  arm-neon-2d-to-intr arm-sme-outer-product-fusion arm-sme-vector-legalization
  arm-sve-legalize-vector-storage async-func-to-async-runtime async-parallel-for
  async-runtime-policy-based-ref-counting async-runtime-ref-counting
  async-runtime-ref-counting-opt async-to-async-runtime composite-fixed-point-pass
  convert-affine-for-to-gpu convert-amdgpu-to-rocdl convert-arith-to-amdgpu
  convert-arith-to-apfloat convert-arith-to-arm-sme convert-arith-to-emitc convert-arith-to-spirv
  convert-arm-sme-to-llvm convert-arm-sme-to-scf convert-async-to-llvm convert-cf-to-spirv
  convert-complex-to-rocdl-library-calls convert-complex-to-spirv convert-func-to-emitc
  convert-func-to-spirv convert-gpu-to-llvm-spv convert-gpu-to-spirv convert-index-to-spirv
  convert-linalg-to-std convert-math-to-apfloat convert-math-to-emitc convert-math-to-libm
  convert-memref-to-emitc convert-memref-to-spirv convert-nvgpu-to-nvvm convert-nvvm-to-llvm
  convert-openacc-to-scf convert-openmp-to-llvm convert-parallel-loops-to-gpu
  convert-pdl-to-pdl-interp convert-scf-to-emitc convert-scf-to-openmp convert-scf-to-spirv
  convert-shape-constraints convert-shape-to-std convert-shard-to-mpi convert-spirv-to-llvm
  convert-tensor-to-spirv convert-to-emitc convert-ub-to-spirv convert-vector-to-amx
  convert-vector-to-arm-sme convert-vector-to-gpu convert-vector-to-llvm convert-vector-to-scf
  convert-vector-to-spirv convert-vector-to-xegpu convert-xegpu-to-xevm convert-xevm-to-llvm
  decorate-spirv-composite-type-layout enable-arm-streaming form-expressions gpu-async-region
  gpu-decompose-memrefs gpu-eliminate-barriers gpu-kernel-outlining
  gpu-launch-sink-index-computations gpu-map-parallel-loops gpu-to-llvm linalg-block-pack-matmul
  linalg-fold-into-elementwise linalg-morph-ops linalg-specialize-generic-ops
  llvm-target-to-data-layout llvm-target-to-target-features lower-host-to-llvm lower-quant-ops
  lower-sparse-foreach-to-scf lower-sparse-iteration-to-scf lower-sparse-ops-to-foreach
  lower-vector-multi-reduction map-memref-spirv-storage-class math-extend-to-supported-types
  math-sincos-fusion math-uplift-to-fma mlprogram-pipeline-globals normalize-quant-types
  nvgpu-optimize-shared-memory offload-livein-value-canonicalization
  omp-offload-privatization-prepare openacc-legalize-data-values outline-shape-computation
  pre-sparsification-rewrite remove-shape-constraints scf-parallel-loop-fusion
  scf-parallel-loop-tiling shape-to-shape-lowering shard-partition sharding-propagation
  simplify-depthwise-conv sparse-assembler sparse-buffer-rewrite sparse-gpu-codegen
  sparse-reinterpret-map sparse-space-collapse sparse-storage-specifier-to-llvm
  sparse-tensor-codegen sparse-tensor-conversion sparse-vectorization sparsification
  sparsification-and-bufferization spirv-attach-target spirv-canonicalize-gl
  spirv-lower-abi-attrs spirv-promote-to-replicated-constants spirv-rewrite-inserts
  spirv-unify-aliased-resource spirv-update-vce spirv-webgpu-prepare stage-sparse-ops
  strip-func-quant-types test-arm-sme-tile-allocation test-scf-parallel-loop-collapsing
  tosa-arith-const-to-tosa-const tosa-attach-target tosa-convert-integer-type-to-signless
  tosa-infer-shapes tosa-layerwise-constant-fold tosa-make-broadcastable
  tosa-optional-decompositions tosa-reduce-transposes tosa-to-arith tosa-to-linalg
  tosa-to-linalg-named tosa-to-linalg-pipeline tosa-to-mlprogram tosa-to-scf tosa-to-tensor
  tosa-validate transform-dialect-check-uses transform-infer-effects transform-interpreter
  wrap-emitc-func-in-class xegpu-blocking xegpu-fold-alias-ops xegpu-optimize-block-loads
  xegpu-propagate-layout xegpu-subgroup-distribute xegpu-vector-linearize
  xegpu-wg-to-sg-distribute)";

/// These rewrite math functions as formulas, such as `log1p(x)` as `log(1 + x)`.
static constexpr llvm::StringLiteral approximating = R"(
  convert-complex-to-libm convert-complex-to-llvm convert-complex-to-standard convert-gpu-to-nvvm
  convert-gpu-to-rocdl convert-math-to-funcs convert-math-to-llvm convert-math-to-rocdl
  convert-math-to-spirv convert-math-to-xevm convert-to-llvm llvm-optimize-for-nvvm-target
  math-expand-ops test-math-polynomial-approximation)";

/// These narrow types.
static constexpr llvm::StringLiteral quantizing = R"(
  tosa-narrow-f64-to-f32 tosa-narrow-i64-to-i32)";

/// These read or write files or run tools, or name libraries for a pass that does.
static constexpr llvm::StringLiteral reachingOutside = R"(
  gpu-lower-to-nvvm-pipeline gpu-lower-to-xevm-pipeline gpu-module-to-binary nvvm-attach-target
  rocdl-attach-target snapshot-op-locations sparsifier transform-preload-library
  xevm-attach-target)";

static llvm::StringMap<UpstreamPass> makeTable() {
  llvm::StringMap<UpstreamPass> table;
  auto add = [&](llvm::StringRef list, UpstreamPass pass) {
    llvm::SmallVector<llvm::StringRef> names;
    llvm::SplitString(list, names);
    for (llvm::StringRef name : names)
      table[name] = pass;
  };
  add(exact, {PassKind::Exact});
  add(reordering, {PassKind::Reorders});
  add(approximating, {PassKind::Approximates});
  add(quantizing, {PassKind::Quantizes});
  add(reachingOutside, {.reachesOutside = true});
  return table;
}

std::optional<UpstreamPass> findUpstreamPass(llvm::StringRef name) {
  static const llvm::StringMap<UpstreamPass> table = makeTable();
  auto entry = table.find(name);
  return entry == table.end() ? std::nullopt : std::optional(entry->second);
}

} // namespace lockstep
