// Where a design's tensors are, as `--memory` and `--io` chose it.
#pragma once

#include "semantics/ir/dataflow/Ports.h"

namespace lockstep::hardware {

struct PortChoice {
  bool isOnChip = false;
  bool streamsIo = false;

  /// What the module around `op` records, or else the defaults.
  static PortChoice of(mlir::Operation *op);

  /// For one of the entry's arguments or results, or else for a constant or workspace.
  dataflow::PortKind kindFor(bool isIo) const {
    if (isIo && streamsIo)
      return dataflow::PortKind::Stream;
    return isOnChip ? dataflow::PortKind::OnChip : dataflow::PortKind::External;
  }
  bool operator==(const PortChoice &) const = default;
};

} // namespace lockstep::hardware
