// What a bundle's run left, played back as if the program ran here.
#pragma once

#include "semantics/ir/Manifest.h"
#include "sim/Runner.h"

namespace lockstep::device {

inline constexpr int64_t bundleFormat = 1;

struct BundleIndex {
  std::string id; ///< Ties a result to its bundle.
  std::vector<std::string> sets;

  static llvm::Expected<BundleIndex> read(llvm::StringRef bundle);
};

std::string compiledFolderIn(llvm::StringRef bundle);

/// The raw files of these buffers, each called after its position, such as `input_0.bin`.
llvm::Expected<std::vector<Tensor>> readRawTensors(llvm::StringRef bundle, const llvm::Twine &stem,
                                                   llvm::ArrayRef<ManifestBuffer> buffers,
                                                   mlir::MLIRContext *context);

/// Each of its runs gives the outputs of the bundle's next set of inputs.
llvm::Expected<std::unique_ptr<Executable>> loadResult(llvm::StringRef bundle,
                                                       mlir::MLIRContext *context);

} // namespace lockstep::device
