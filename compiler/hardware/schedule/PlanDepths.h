// First depths for a scheduled kernel's FIFOs, from a linear program.
#pragma once

#include "semantics/ir/dataflow/Dataflow.h"

namespace lockstep::hardware {

/// The least depth that passes a token in every cycle.
inline constexpr int64_t leastDepth = 2;

/// A depth for each of `streams`. The model has no stalls, so only a run can confirm them.
llvm::SmallVector<int64_t> planDepths(dataflow::KernelOp kernel,
                                      llvm::ArrayRef<dataflow::StreamOp> streams);

} // namespace lockstep::hardware
