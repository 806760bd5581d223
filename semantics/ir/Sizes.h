// Run-time sizes: dimensions whose extents are known only at a call, and have a stated maximum.
// docs/sizes.md specifies the attributes and the JSON.
#pragma once

#include "semantics/ir/Signature.h"
#include "semantics/ir/Tensor.h"

#include "llvm/Support/JSON.h"

namespace lockstep {

/// On an entry: each size's name, with its most or with `[least, most]`.
inline constexpr llvm::StringLiteral sizesAttribute = "lockstep.sizes";
/// On an argument of such an entry: the size of each `?`, in order.
inline constexpr llvm::StringLiteral dimsAttribute = "lockstep.dims";
/// On a module whose entry has been padded to the maxima: the sizes, as JSON.
inline constexpr llvm::StringLiteral paddedAttribute = "lockstep.padded";

struct RunTimeSizes {
  static constexpr int64_t format = 1;

  struct Size {
    std::string name;
    int64_t least = 1, most = 1;
  };
  /// A value for each size.
  using Values = llvm::SmallVector<int64_t>;
  /// A constant, plus a multiple of each size.
  struct Extent {
    int64_t constant = 0;
    Values factors;

    /// The first size that it depends on.
    std::optional<size_t> size() const;
    int64_t at(llvm::ArrayRef<int64_t> values) const;
  };
  using Shape = std::vector<Extent>;

  std::vector<Size> sizes;
  std::vector<Shape> inputs;  ///< Each extent is a constant, or one size.
  std::vector<Shape> outputs; ///< Known once the program is padded.
  /// Whether the entry takes and gives tensors of the largest shapes, and then takes each size as a
  /// `tensor<i32>`.
  bool isPadded = false;

  /// What the entry declares, or its module records. Without either, there are no `sizes`.
  static llvm::Expected<RunTimeSizes> of(mlir::FunctionOpInterface entry);
  static llvm::Expected<RunTimeSizes> fromJson(const llvm::json::Value &json,
                                               llvm::StringRef place);
  llvm::json::Value toJson() const;

  static llvm::SmallVector<int64_t> shapeAt(const Shape &shape, llvm::ArrayRef<int64_t> values);
  /// Reads settings such as `context=12`. Sizes that none names stay empty.
  llvm::Expected<std::vector<std::optional<int64_t>>>
  parseSettings(llvm::ArrayRef<std::string> settings) const;
  /// Adds what an input's shape says. Fails if it passes a bound, or contradicts what is `known`.
  llvm::Error learn(size_t input, llvm::ArrayRef<int64_t> shape,
                    llvm::MutableArrayRef<std::optional<int64_t>> known) const;
  llvm::Expected<Values> measure(llvm::ArrayRef<Tensor> tensors) const;

  /// What a padded entry takes for these inputs.
  std::vector<Tensor> pad(llvm::ArrayRef<Tensor> tensors, llvm::ArrayRef<int64_t> values) const;
  /// Cuts what it gives down to the real outputs.
  void crop(llvm::MutableArrayRef<Tensor> tensors, llvm::ArrayRef<int64_t> values) const;
  /// An entry's signature as its callers see it.
  Signature outside(Signature own) const;
};

} // namespace lockstep
