// A folder that runs and judges a compiled program on a machine with no Lockstep.
// docs/devices.md has its format.
#pragma once

#include "golden/judge/Lowering.h"
#include "golden/judge/Reference.h"

namespace lockstep {

struct BundleContents {
  const Case &source;
  const Target &target;
  const Lowering &lowering;
  Reference &reference;
  /// Without these the bundle only runs the program, and a check judges its result.
  const Results *golden = nullptr;
  Leeway leeway;
  std::optional<double> estimatedSeconds;
};

/// Refuses a folder that holds anything but a bundle.
llvm::Error checkReplacesBundle(llvm::StringRef folder);

llvm::Error writeBundle(const BundleContents &contents, llvm::StringRef folder);

/// The sets of a bundle, with their inputs as the source takes them.
llvm::Expected<std::vector<InputSet>> readBundledInputs(llvm::StringRef folder,
                                                        mlir::MLIRContext *context);

} // namespace lockstep
