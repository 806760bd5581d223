// Keeps a reduction's operator busy: while one output waits for its last step, others take theirs.
#pragma once

#include "compiler/hardware/Operators.h"
#include "compiler/hardware/tiles/Nest.h"

namespace lockstep::hardware {

/// The cycles from one step of a reduction to the next: the longest way from an accumulator to its
/// next value.
int64_t recurrenceOf(mlir::linalg::GenericOp generic, const Board &board, ValueRanges &ranges);

/// The cycles from one iteration of the task to the next.
int64_t intervalOf(const Nest &nest, llvm::ArrayRef<int64_t> unroll,
                   llvm::ArrayRef<int64_t> interleave, int64_t recurrence);

/// The factors with which all tiles of a block take turns.
llvm::SmallVector<int64_t> interleaveWhole(const Nest &nest, llvm::ArrayRef<int64_t> tile,
                                           llvm::ArrayRef<int64_t> unroll);

/// A few interleave factors that give the least interval, those with the fewest turns first.
std::vector<llvm::SmallVector<int64_t>> listInterleaves(const Nest &nest,
                                                        llvm::ArrayRef<int64_t> tile,
                                                        llvm::ArrayRef<int64_t> unroll,
                                                        int64_t recurrence);

} // namespace lockstep::hardware
