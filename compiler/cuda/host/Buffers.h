// The buffers that the host can name, and so pass to a kernel.
#pragma once

#include "mlir/IR/Value.h"

#include <optional>

namespace lockstep::cuda {

struct HostBuffer {
  mlir::Value root;   ///< An argument of the entry, an allocation or a global.
  int64_t offset = 0; ///< In bytes.
  /// The buffer in its own shape: the outermost `memref.view` of the root, or else the root.
  mlir::Value shaped;

  /// Empty unless the memref is static, row-major and at a constant place.
  static std::optional<HostBuffer> of(mlir::Value memref);
};

inline bool isHostBuffer(mlir::Value value) { return HostBuffer::of(value).has_value(); }

} // namespace lockstep::cuda
