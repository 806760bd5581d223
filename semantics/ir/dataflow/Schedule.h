// The attributes that place a pipeline's ops in time.
#pragma once

#include "semantics/ir/dataflow/Dataflow.h"

namespace lockstep::dataflow {

inline constexpr llvm::StringLiteral cycleAttribute = "dataflow.cycle";
inline constexpr llvm::StringLiteral latencyAttribute = "dataflow.latency";
/// The DSP blocks that an op is charged, where it is charged any.
inline constexpr llvm::StringLiteral dspAttribute = "dataflow.dsp";
/// On a task that has been placed.
inline constexpr llvm::StringLiteral dieAttribute = "dataflow.die";
/// On a kernel that has been placed: what it takes, by the keys of `resourceKinds`.
inline constexpr llvm::StringLiteral resourcesAttribute = "dataflow.resources";

/// Constants, views, pragmas and the final yield have no place in time.
bool needsCycle(mlir::Operation *op);

/// Zero for an op that has none.
int64_t cycleOf(mlir::Operation *op);
int64_t latencyOf(mlir::Operation *op);

/// The cycle from which a value can be used. It is not for carried values.
int64_t readyCycle(mlir::Value value);

/// Where a value in a pipeline's body comes from.
struct Origin {
  mlir::Value value;      ///< Not a carried one. Null if carried values only hand it round.
  int64_t iterations = 0; ///< How many earlier it was made.

  static Origin of(mlir::Value value, PipelineOp pipeline);
};

/// The largest cycle in the body.
int64_t lastCycle(PipelineOp pipeline);

/// The DSP blocks charged to all ops under `root`.
int64_t chargedDsp(mlir::Operation *root);

/// The task's pipeline, if that is all it does besides making constants.
PipelineOp pipelineOf(TaskOp task);
PipelineOp pipelineOf(mlir::Block &task);

} // namespace lockstep::dataflow
