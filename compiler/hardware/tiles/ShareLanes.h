// Divides a budget among the tasks of a design.
#pragma once

#include "compiler/hardware/tiles/Speeds.h"

namespace lockstep::hardware {

struct Balance {
  llvm::SmallVector<Speed> speeds;
  int64_t cycles = 0;
};

/// For tasks that overlap: the least common time that the budget allows, from `floor` up.
Balance balanceLanes(llvm::ArrayRef<Speeds> nodes, const Resources &budget, int64_t floor);

/// What is left of the budget goes to whichever node it speeds up most.
llvm::SmallVector<Speed> spendRest(llvm::ArrayRef<Speeds> nodes, Balance balance,
                                   const Resources &budget, int64_t floor);

/// For tasks that wait for each other: from `speeds` on, whatever shortens the path most
/// for its cost, until it is no longer than `floor`.
llvm::SmallVector<Speed> shortenPath(llvm::ArrayRef<Speeds> nodes, llvm::SmallVector<Speed> speeds,
                                     const Resources &budget, const CriticalPath &path,
                                     int64_t floor);

} // namespace lockstep::hardware
