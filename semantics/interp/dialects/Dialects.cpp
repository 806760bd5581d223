#include "semantics/interp/dialects/Dialects.h"

namespace lockstep::interp {

const OpTable &knownOps() {
  static const OpTable table = [] {
    OpTable all;
    for (auto add : {addAffineOps, addArithOps, addAtomicOps, addBufferizationOps, addControlOps,
                     addDataflowOps, addGpuOps, addNvvmOps, addLinalgOps, addLinalgCompositeOps,
                     addLlvmOps, addLlvmIntrinsics, addMemRefOps, addQuantOps, addScfOps,
                     addTensorOps, addTosaOps, addVectorOps})
      add(all);
    // These get their meaning from the op around them, or from those that refer to them.
    for (llvm::StringRef name : {"affine.yield",
                                 "builtin.module",
                                 "dataflow.connectivity",
                                 "dataflow.yield",
                                 "func.func",
                                 "func.return",
                                 "gpu.func",
                                 "gpu.module",
                                 "linalg.yield",
                                 "llvm.func",
                                 "llvm.mlir.global",
                                 "llvm.return",
                                 "memref.alloca_scope.return",
                                 "memref.atomic_yield",
                                 "memref.global",
                                 "scf.condition",
                                 "scf.forall.in_parallel",
                                 "scf.reduce",
                                 "scf.reduce.return",
                                 "scf.yield",
                                 "tensor.yield",
                                 "tosa.yield",
                                 "vector.yield"})
      all.add(name, [](Decoder &d, mlir::Operation *) { d.unsupported("it is out of place"); });
    return all;
  }();
  return table;
}

} // namespace lockstep::interp
