// Which ops the tensor cores can compute. They are declared as intrinsics, and matched by meaning.
#pragma once

#include "compiler/cuda/kernels/Contraction.h"
#include "compiler/intrinsics/declarations/Library.h"

namespace lockstep::cuda {

/// The family of built-in declarations.
inline constexpr llvm::StringLiteral tensorCoreFamily = "mma";

class TensorCores {
public:
  /// Null if none has the root's arithmetic.
  const intrinsics::Declaration *match(const Group &group,
                                       const std::optional<Contraction> &contraction);

private:
  std::optional<intrinsics::Library> library;
};

} // namespace lockstep::cuda
