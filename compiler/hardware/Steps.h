// The hardware pipeline, in two halves that meet at the form with streams and memrefs.
#pragma once

#include "compiler/Target.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace lockstep::hardware {

/// The steps that `entry` still needs to become streams and memrefs; none if it has got that far.
llvm::Expected<std::vector<Step>> tensorSteps(mlir::FunctionOpInterface entry,
                                              const CompileOptions &options);

/// The steps that `entry` needs after those, down to the schedule.
std::vector<Step> streamSteps(mlir::FunctionOpInterface entry, const CompileOptions &options);

/// Pass options, in their braces.
std::string boardOption(const CompileOptions &options);
std::string boardAndDspOptions(const CompileOptions &options);

} // namespace lockstep::hardware
