// Integers that depend on run-time sizes alone, each as its value at every choice of the sizes.
// Exporters compute extents in roundabout ways, and tables tell exactly which are equal.
#pragma once

#include "semantics/ir/Sizes.h"

#include <set>

namespace lockstep::sizes {

/// Two are equal if their pointers are. Integers are sign-extended, so that true is -1.
using Table = const std::vector<int64_t> *;

bool isConstant(Table table);
int64_t mostOf(Table table);

class SizeTables {
public:
  static constexpr int64_t mostChoices = 1 << 20;
  static bool canHold(llvm::ArrayRef<RunTimeSizes::Size> sizes);

  explicit SizeTables(llvm::ArrayRef<RunTimeSizes::Size> sizes);

  Table of(const RunTimeSizes::Extent &extent);
  Table constant(int64_t value) { return of({value}); }
  Table product(Table left, Table right);
  /// The result of an integer op of arith. Null for any other op.
  Table resultOf(mlir::Operation *op, llvm::ArrayRef<Table> operands);
  /// Empty unless the table is a constant plus multiples of the sizes.
  std::optional<RunTimeSizes::Extent> asLinear(Table table);

private:
  Table tabulate(llvm::function_ref<int64_t(size_t choice)> value);

  llvm::ArrayRef<RunTimeSizes::Size> sizes;
  llvm::SmallVector<int64_t> counts, strides;
  std::set<std::vector<int64_t>> tables;
};

} // namespace lockstep::sizes
