// Gives a target of static shapes run-time sizes.
#pragma once

#include "compiler/Target.h"

namespace lockstep::sizes {

/// The steps that pad `module` to its maxima. None if it declares no size, or is padded.
llvm::Expected<std::vector<Step>> paddingSteps(mlir::ModuleOp module, llvm::StringRef entry);

/// Pads before the steps of `inner`, and adds the sizes to its manifest.
std::unique_ptr<Target> withRunTimeSizes(const Target &inner);

} // namespace lockstep::sizes
