// The `steps` of a hardware folder's manifest: its kernels, and what the host runs between them.
#pragma once

#include "semantics/ir/Manifest.h"
#include "sim/Runner.h"

namespace lockstep {

struct BenchStep {
  int64_t kernel = 0;               ///< Its number, unless the step is the host's.
  std::unique_ptr<Executable> host; ///< Null for a kernel.
  std::vector<ManifestBuffer> inputs, outputs;
};

/// The manifest's tensors of those names, if they have the types of `wanted`.
std::optional<std::vector<ManifestBuffer>> findTensors(const Manifest &manifest,
                                                       const llvm::json::Array *names,
                                                       llvm::ArrayRef<ManifestBuffer> wanted);

/// Loads the host's code. A manifest with no `steps` gives none: its kernels run in their order.
llvm::Expected<std::vector<BenchStep>> loadSteps(llvm::StringRef folder, const Manifest &manifest,
                                                 mlir::MLIRContext *context,
                                                 const Deadline &deadline);

} // namespace lockstep
