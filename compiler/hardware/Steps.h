// The hardware pipeline, in two halves that meet at the form with streams and memrefs.
#pragma once

#include "compiler/Target.h"
#include "compiler/hardware/resources/Usage.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace lockstep::hardware {

/// All that `module` still needs. `rates` decide whether it fits and where its tasks go, and leave
/// the schedule as it is.
llvm::Expected<std::vector<Step>> hardwareSteps(mlir::ModuleOp module,
                                                const CompileOptions &options, Rates rates);

/// The steps that `entry` still needs to become streams and memrefs; none if it has got that far.
llvm::Expected<std::vector<Step>>
tensorSteps(mlir::FunctionOpInterface entry, llvm::StringRef target, const CompileOptions &options);

/// The steps that `entry` needs after the `earlier` ones, down to the schedule.
std::vector<Step> streamSteps(mlir::FunctionOpInterface entry, llvm::ArrayRef<Step> earlier,
                              const CompileOptions &options, Rates rates);

/// The steps that bring a form with functions or pragmas back to kernels of tasks; mostly none.
std::vector<Step> returnSteps(mlir::ModuleOp module, const CompileOptions &options);

/// What holds the entry's hardware: the entry, or the module around a sequence.
mlir::Operation *hardwareOf(mlir::FunctionOpInterface entry);

/// Pass options, in their braces.
std::string boardOption(const CompileOptions &options);
std::string boardAndDspOptions(const CompileOptions &options);

} // namespace lockstep::hardware
