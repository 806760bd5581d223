// A check whose compiled code runs on another machine: now, later from a bundle, or earlier.
#pragma once

#include "golden/device/Bundle.h"
#include "golden/judge/Backend.h"

namespace lockstep {

bool runsElsewhere(const Options &options);

/// Refuses flags that do not go together. With `--result`, the source takes that bundle's folder.
llvm::Error prepareElsewhere(Case &source);

/// Widens `leeway` by what real hardware may do and its model does not.
llvm::Error allowForDevice(const Case &source, llvm::StringRef path, mlir::ModuleOp lowered,
                           Leeway &leeway);

/// Plays back the result that the options name, or that of a run on their device.
llvm::Expected<Backend> fetchResult(const BundleContents &contents, const Deadline &deadline);

/// Runs the device again on these inputs, with each op's value made a result. Saves those in the
/// intermediates' folder, and has `outcome` name the first that is wrong.
llvm::Error locateOnDevice(const Case &source, const Target &target, llvm::ArrayRef<Tensor> inputs,
                           Outcome &outcome);

} // namespace lockstep
