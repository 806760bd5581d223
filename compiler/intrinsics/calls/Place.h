// Where the elements of a tile lie in a buffer, and how they are moved.
#pragma once

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

#include <optional>

namespace lockstep::intrinsics {

struct Place {
  using Builder = mlir::ImplicitLocOpBuilder;

  mlir::Value flat; ///< A memref of one dimension, with no layout and in the default space.
  mlir::OpFoldResult offset;
  llvm::SmallVector<int64_t> sizes;
  llvm::SmallVector<int64_t> strides; ///< None is negative. Along a 0, an element repeats.

  /// All of a static memref that has no layout.
  static Place whole(Builder &builder, mlir::Value buffer);
  /// A new buffer for a tile of `shape`, which `carrier` describes. `gap` elements are left after
  /// it, and added to each stride that is free.
  static Place allocate(Builder &builder, llvm::ArrayRef<int64_t> shape, mlir::MemRefType carrier,
                        int64_t alignment, int64_t gap = 0);

  /// The same elements in the same order. Empty if no strides give that.
  std::optional<Place> reshaped(llvm::ArrayRef<int64_t> shape) const;
  /// Whether `as` can give that type. Its shape is this one's.
  bool suits(mlir::MemRefType carrier) const;
  mlir::Value as(Builder &builder, mlir::MemRefType carrier) const;
  /// A memref without the dimensions along which elements repeat, and the map into it.
  std::pair<mlir::Value, mlir::AffineMap> view(Builder &builder) const;

  /// As a vector or a scalar.
  mlir::Value load(Builder &builder, mlir::Type carrier) const;
  void store(Builder &builder, mlir::Value value) const;
  /// One of the two can take the other's shape. `combine` makes an element of the target from what
  /// it holds and what comes.
  void
  copyTo(Builder &builder, const Place &target,
         llvm::function_ref<mlir::Value(Builder &, mlir::Value, mlir::Value)> combine = {}) const;
};

/// Whether a vector of these elements lies in memory as a buffer of them does.
bool isWholeBytes(mlir::Type element);

/// A vector or a scalar in another such type with as many elements.
mlir::Value reshapeValue(mlir::ImplicitLocOpBuilder &builder, mlir::Value value, mlir::Type type);

} // namespace lockstep::intrinsics
