// What the entry does: its buffers, and its launches in order.
#pragma once

#include "semantics/ir/Manifest.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace lockstep::cuda {

inline constexpr llvm::StringLiteral weightsFile = "weights.bin";

struct HostProgram {
  struct Argument {
    std::string buffer;   ///< Its name in the manifest.
    int64_t offset = 0;   ///< In that buffer, in bytes.
    size_t pointer = 0;   ///< The host entry's pointer that leads to it,
    int64_t distance = 0; ///< and how many bytes further on it lies.
  };
  struct Launch {
    std::string kernel;
    std::vector<int64_t> grid, block;
    int64_t sharedBytes = 0;
    std::vector<Argument> arguments;
    mlir::Attribute schedule, peer; ///< Either may be null.
  };

  Manifest manifest;
  std::string symbol;
  llvm::SmallVector<unsigned> updatedInputs;
  /// The host entry's first pointers. Those to the weights and to the workspace follow.
  std::vector<ManifestBuffer> tensors;
  std::vector<Launch> launches;
  std::vector<mlir::ElementsAttr> weights; ///< As `manifest.weights`.
  int64_t weightBytes = 0, workspaceBytes = 0;

  /// The module has passed `checkPrintable`, and its workspace is planned.
  static llvm::Expected<HostProgram> of(mlir::func::FuncOp entry);

  llvm::Error writeWeights(llvm::StringRef path) const;
  llvm::json::Array launchesAsJson() const;
};

} // namespace lockstep::cuda
