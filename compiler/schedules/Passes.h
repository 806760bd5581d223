// Schedules that users give in a file. docs/tuning.md has the format.
#pragma once

#include "compiler/Passes.h"
#include "compiler/Target.h"

#include "mlir/Dialect/Transform/IR/TransformDialect.h"

namespace lockstep::schedules {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/schedules/Passes.h.inc"

inline constexpr int64_t scheduleFormat = 1;
/// On the module, from the script until they are placed.
inline constexpr llvm::StringLiteral choicesAttribute = "lockstep.choices";

void registerTransformOps(mlir::DialectRegistry &registry);

/// Adds the steps that `options.schedule` needs. The choices are placed before the first of
/// `planners` among `steps`.
llvm::Error addSteps(std::vector<Step> &steps, mlir::ModuleOp module, llvm::StringRef target,
                     const CompileOptions &options, llvm::ArrayRef<llvm::StringRef> planners);

/// The ops that a choice with these loops counts, in order.
llvm::SmallVector<mlir::linalg::GenericOp> opsWithLoops(mlir::ModuleOp module,
                                                        llvm::ArrayRef<int64_t> loops);

inline bool isHardware(llvm::StringRef target) { return target == "rtl" || target == "hls"; }

} // namespace lockstep::schedules
