// Counts a kernel's global transactions and bank conflicts.
#pragma once

#include "semantics/interp/KernelCounts.h"
#include "semantics/interp/engine/Storage.h"
#include "semantics/interp/gpu/Grid.h"

#include "mlir/IR/Operation.h"

namespace lockstep::interp {

/// The products that one thread's run of `op` makes. Those of addresses do not count.
int64_t multipliesOf(mlir::Operation *op);

/// The lanes of a warp run one after another. The nth run of an op in each of them is one request.
class Traffic {
public:
  explicit Traffic(KernelCounts &counts) : counts(counts) {}

  void record(const Buffer &buffer, int64_t at, int64_t bytes, bool writes, int lane,
              mlir::Operation *op);
  /// Call when the warp's lanes have all stopped.
  void endRequests();

  KernelCounts &counts;

private:
  struct Touch {
    int32_t buffer;
    int lane;
    int64_t at, bytes;
  };
  struct Site {
    bool isShared = false, writes = false;
    int64_t elementBytes = 0; ///< Zero if an access is one element.
    std::array<size_t, warpSize> runs{};
    std::vector<std::vector<Touch>> requests;
  };

  void countGlobal(llvm::ArrayRef<Touch> request, const Site &site);
  void countShared(llvm::ArrayRef<Touch> request);

  llvm::DenseMap<std::pair<mlir::Operation *, unsigned>, Site> sites;
};

} // namespace lockstep::interp
