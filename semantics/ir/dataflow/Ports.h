// What lies behind a port, and when it answers. docs/memory.md describes the kinds.
#pragma once

#include "semantics/ir/dataflow/Dataflow.h"

namespace lockstep::dataflow {

/// On a port of external memory: `[burst, run]`, as in `PortTraits`.
inline constexpr llvm::StringLiteral burstAttribute = "dataflow.burst";
/// On a port of on-chip memory: the shape of its tokens. Its offsets count those tiles.
inline constexpr llvm::StringLiteral portTileAttribute = "dataflow.tile";
/// On a port that moves its tensor once, from start to end.
inline constexpr llvm::StringLiteral sequentialAttribute = "dataflow.sequential";

enum class PortKind : uint8_t { External, OnChip, Stream };

struct PortTraits {
  /// AXI4 has no wider data bus, and no burst may cross a page.
  static constexpr int64_t widestBeatBytes = 128;
  static constexpr int64_t pageBytes = 4096;

  PortKind kind = PortKind::External;
  bool writes = false;
  int64_t tokenBytes = 1;
  /// Requests come in runs of `run` consecutive tokens, which start at a multiple of `burst`
  /// tokens. A run is cut into bursts of that many, and its last burst may be shorter.
  int64_t burst = 1;
  int64_t run = 1;
  llvm::ArrayRef<int64_t> tile; ///< Of an on-chip port.

  static PortTraits of(PortOp port);
  static mlir::LogicalResult verify(PortOp port);

  /// The transfers that one token takes on its bus.
  int64_t beats() const {
    return kind == PortKind::External ? llvm::divideCeilSigned(tokenBytes, widestBeatBytes) : 1;
  }
  /// The part of the port's latency that is spent in the design's own cells.
  int64_t cellLatency() const { return kind == PortKind::OnChip && writes ? 1 : 1 + beats(); }
};

/// The tokens that may wait in the cell behind a port of external memory.
int64_t queueDepth(PortOp port);

/// Takes a port's requests in order, and applies docs/timing.md to each.
class PortClock {
public:
  explicit PortClock(PortOp port);

  /// The first cycle in which the next request's answer can be taken.
  int64_t answer(int64_t requestCycle);

private:
  PortTraits traits;
  int64_t latency;
  int64_t interval;
  int64_t position = 0; ///< Of the next request, in its run.
  int64_t nextTransfer = 0;
};

} // namespace lockstep::dataflow
