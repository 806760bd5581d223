// Tensors as users save them: NumPy's .npy, or raw little-endian .bin.
#pragma once

#include "semantics/ir/Problem.h"
#include "semantics/ir/Tensor.h"

namespace lockstep {

/// Reads a tensor of type `needed`. The file settles dynamic extents; a .bin file can settle one.
llvm::Expected<Tensor> readTensor(llvm::StringRef path, mlir::RankedTensorType needed);

/// Writes .npy. Integers of odd widths are extended; types that NumPy lacks become raw records.
llvm::Error writeTensor(llvm::StringRef path, const Tensor &tensor);

/// The bytes of a tensor, or nothing if they overflow.
std::optional<int64_t> tensorBytes(llvm::ArrayRef<int64_t> shape, mlir::Type elementType);

} // namespace lockstep
