// Constants, written again in the order in which a kernel reads them.
#pragma once

#include "compiler/cpu/kernels/Nest.h"

namespace lockstep::cpu {

class PackedWeights {
public:
  /// The nest's weights by batch, panel, step, column, and term of the step. A panel has `width`
  /// columns, and the last repeats its last one.
  mlir::Value panelsOf(const Nest &nest, int64_t width, mlir::Type element);

  /// Gives each other constant that lanes would gather a copy with the columns last.
  void reorderGathered(Nest &nest);

private:
  mlir::Value constantOf(const Nest &nest, const ConstantTable &table, Tensor value);

  /// By the hash of their bytes, since a recurrent network uses one weight in many ops.
  llvm::DenseMap<std::pair<mlir::Type, std::pair<uint64_t, uint64_t>>, mlir::TypedAttr> known;
};

} // namespace lockstep::cpu
