// A kernel's on-chip memories, and the LUTRAM, BRAM or URAM that each is made of.
#pragma once

#include "semantics/ir/Resources.h"
#include "semantics/ir/dataflow/Dataflow.h"
#include "semantics/ir/dataflow/Directives.h"

namespace lockstep::hardware {

/// An amount for each kind of storage: LUTs, halves of a BRAM, and URAMs.
using StorageUnits = std::array<int64_t, 3>;

struct OnChipMemory {
  mlir::Operation *op = nullptr; ///< A stream, a buffer, a port, a global or an allocation.
  int64_t banks = 1;
  int64_t width = 1; ///< In bits.
  int64_t rows = 1;

  /// What it would take of each kind, if it were all of that kind.
  StorageUnits units() const;
  /// How many LUTs or blocks of that kind a column of a bank runs through.
  int64_t stackedPieces(dataflow::Storage kind) const;
  /// The kind that wastes least.
  dataflow::Storage bestKind() const;
  /// The same amount in whole blocks, a half BRAM rounded up.
  static Resources inResources(const StorageUnits &units);
};

/// FIFOs without a depth are left out.
llvm::SmallVector<OnChipMemory> onChipMemories(dataflow::KernelOp kernel);

struct StoragePlan {
  llvm::SmallVector<dataflow::Storage> kinds;
  StorageUnits shortfall{}; ///< All zero if it is within the budget.
};

/// With `keepsKinds`, a memory that has a directive stays what it is.
StoragePlan planStorage(llvm::ArrayRef<OnChipMemory> memories, StorageUnits budget,
                        bool keepsKinds);

inline constexpr int64_t bitsPerLut = 64;

/// Moves memories from BRAM to URAM, those that gain most first, until they take no more than
/// `halves` of BRAM or would take more than `uram`.
void spareBram(llvm::ArrayRef<OnChipMemory> memories,
               llvm::MutableArrayRef<dataflow::Storage> kinds, int64_t halves, int64_t uram);

} // namespace lockstep::hardware
