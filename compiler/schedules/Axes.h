// Each kind of target's alternatives for one op, ranked by its cost model.
#pragma once

#include "compiler/schedules/SearchSpace.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace lockstep::schedules {

std::vector<Axis> cpuAxesOf(mlir::linalg::GenericOp op, bool choosesAlgorithm,
                            llvm::StringRef target, const CompileOptions &options);
std::vector<Axis> gpuAxesOf(mlir::linalg::GenericOp op, bool choosesAlgorithm,
                            const CompileOptions &options);
/// `op` has the planner's attributes.
std::vector<Axis> hardwareAxesOf(mlir::linalg::GenericOp op);

inline std::string listOf(llvm::ArrayRef<int64_t> numbers) {
  return llvm::formatv("[{0}]", llvm::iterator_range(numbers));
}

} // namespace lockstep::schedules
