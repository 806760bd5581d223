// What the passes that make kernels share.
#pragma once

#include "compiler/cuda/schedules/Schedule.h"
#include "compiler/cuda/schedules/TensorCores.h"

namespace lockstep::cuda {

std::optional<Arch> archOrDiagnose(mlir::ModuleOp module, llvm::StringRef name);

/// The op's schedule, which a user may have written. Empty, with a diagnostic, unless it suits.
std::optional<Schedule> scheduleOrDiagnose(mlir::linalg::GenericOp op,
                                           const std::optional<Group> &group, TensorCores &cores);

/// Calls `build`, which replaces the group, for each op with a schedule of that kind. Ops that only
/// move elements come last, since the others read through them.
mlir::LogicalResult buildKernels(mlir::ModuleOp module, Schedule::Kind kind, TensorCores &cores,
                                 llvm::function_ref<void(const Plan &)> build);

} // namespace lockstep::cuda
