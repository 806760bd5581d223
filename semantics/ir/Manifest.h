// manifest.json: what a compiled folder holds and how to call it.
#pragma once

#include "semantics/ir/Signature.h"

#include "llvm/Support/JSON.h"

#include <string>
#include <vector>

namespace lockstep {

struct ManifestBuffer {
  std::string name;
  std::vector<int64_t> shape;
  std::string dtype; ///< As MLIR spells it.
  int64_t bytes = 0;
  std::string layout = "row-major";
  int64_t alignment = 1;
  std::optional<int64_t> offset; ///< Of a weight: its first byte in the file of weights.

  static ManifestBuffer of(const llvm::Twine &name, mlir::ShapedType type, int64_t alignment);
  llvm::Expected<mlir::RankedTensorType> type(mlir::MLIRContext *context) const;
};

struct Manifest {
  static constexpr int64_t format = 1;

  std::string target;
  std::string entry;
  std::vector<ManifestBuffer> inputs, outputs, weights, workspace;
  /// The target's own fields. They stand beside the others in the file.
  llvm::json::Object details;

  /// Names the buffers `input_N` and `output_N`. The signature's shapes are static.
  static Manifest of(llvm::StringRef target, llvm::StringRef entry, const Signature &signature,
                     int64_t alignment);
  static llvm::Expected<Manifest> read(llvm::StringRef folder);
  llvm::Error write(llvm::StringRef folder) const;
};

} // namespace lockstep
