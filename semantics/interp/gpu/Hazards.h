// Finds memory that two threads of a launch touch with nothing to order them.
#pragma once

#include "semantics/interp/engine/Storage.h"
#include "semantics/interp/gpu/Grid.h"

#include "mlir/IR/Operation.h"

#include <optional>

namespace lockstep::interp {

/// Such as `'memref.load' at p.mlir:3:4`.
std::string describeOp(mlir::Operation *op);

/// Blocks run one after another, and a clock ticks at the start of each and at every barrier. Only
/// a barrier orders two threads, and nothing orders two blocks.
class Hazards {
public:
  explicit Hazards(const Grid &grid) : grid(grid) {}
  Hazards(const Hazards &) = delete;
  Hazards &operator=(const Hazards &) = delete;
  ~Hazards();

  void beginBlock() { blockStarts.push_back(++clock); }
  void passBarrier() { ++clock; }

  /// Reads of a buffer that the kernel never writes need no record.
  void watch(Buffer &buffer, std::string name, bool isWritten);

  /// The buffer is watched. Gives the race, if there is one.
  std::optional<std::string> record(Buffer &buffer, int64_t at, int64_t bytes, Access access,
                                    int thread, mlir::Operation *op) {
    Shadow &shadow = shadows[buffer.shadow];
    return shadow.isWritten ? record(shadow, at, bytes, access, thread, op) : std::nullopt;
  }

private:
  struct Stamp {
    uint32_t time = 0; ///< Zero if there was no access.
    uint32_t thread : 10 = 0;
    uint32_t op : 22 = 0;
  };
  struct Shadow {
    BufferRef buffer;
    std::string name;
    bool isWritten = true;
    int64_t grain = 0;
    /// By kind of access, two stamps for every `grain` bytes. Those of two threads are enough,
    /// since any thread differs from one of them.
    std::array<std::vector<std::array<Stamp, 2>>, 3> stamps;
  };

  std::optional<std::string> record(Shadow &shadow, int64_t at, int64_t bytes, Access access,
                                    int thread, mlir::Operation *op);
  std::string describe(Stamp stamp, Access access) const;

  const Grid &grid;
  uint32_t clock = 0;
  std::vector<uint32_t> blockStarts;
  std::vector<Shadow> shadows;
  std::vector<mlir::Operation *> ops;
  llvm::DenseMap<mlir::Operation *, uint32_t> opNumbers;
};

} // namespace lockstep::interp
