// Tensors as users save them: .npy, .npz, .safetensors, or raw little-endian .bin.
// A source is a file, or `FILE:NAME` for one array of an archive.
#pragma once

#include "semantics/ir/Problem.h"
#include "semantics/ir/Tensor.h"

namespace lockstep {

/// Reads a tensor of type `needed`. The file settles dynamic extents; a .bin file can settle one.
/// Another element type is converted if no value changes, or if `cast` is set.
llvm::Expected<Tensor> readTensor(llvm::StringRef source, mlir::RankedTensorType needed,
                                  bool cast = false);

struct TensorHeader {
  llvm::SmallVector<int64_t> shape;
  bool holdsFloats = false;
};

/// Nothing for a raw file or a pipe, and for a source that `readTensor` would refuse to open.
std::optional<TensorHeader> peekTensor(llvm::StringRef source);

/// Writes .npy. Integers of odd widths are extended; types that NumPy lacks become raw records.
llvm::Error writeTensor(llvm::StringRef path, const Tensor &tensor);

/// Copies the array, unconverted, to `stem` plus an extension that suits it. Gives that path.
llvm::Expected<std::string> copyTensor(llvm::StringRef source, llvm::StringRef stem);

/// The source without its `:NAME`.
llvm::StringRef fileOfSource(llvm::StringRef source);

struct ArchiveIndex {
  std::vector<std::string> names; ///< Empty unless the source is a whole archive.
  bool ordered = false;           ///< Whether they stand as they were saved.
};

llvm::Expected<ArchiveIndex> indexArchive(llvm::StringRef source);

/// From the elements as a `Tensor` holds them. Nothing if there are too few or too many.
std::optional<Tensor> tensorFromBytes(mlir::RankedTensorType type, llvm::StringRef bytes);

/// The bytes of a tensor, or nothing if they overflow.
std::optional<int64_t> tensorBytes(llvm::ArrayRef<int64_t> shape, mlir::Type elementType);

} // namespace lockstep
