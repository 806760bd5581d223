// The resources that a scheduled kernel takes, with our cells or at the vendor's rates.
#pragma once

#include "semantics/ir/Board.h"
#include "semantics/ir/dataflow/Dataflow.h"

namespace lockstep::hardware {

/// What operators cost. Memories, ports and counters are our own cells at either rate.
enum class Rates : uint8_t {
  Cells,  ///< What Yosys makes of the SystemVerilog that the `rtl` target writes.
  Vendor, ///< What the board file says, which is what an HLS tool's cores take.
};

/// On a kernel that has been placed: its total at each of those, by the keys of `resourceKinds`.
inline constexpr llvm::StringLiteral cellResourcesAttribute = "dataflow.cell_resources";
inline constexpr llvm::StringLiteral vendorResourcesAttribute = "dataflow.vendor_resources";

struct Usage {
  /// In the kernel's order. A channel is charged to the task that reads it. A BRAM that two tasks
  /// could share counts for both, so these may add up to more than the total.
  llvm::SmallVector<std::pair<dataflow::TaskOp, Resources>> tasks;
  Resources total;

  static Usage of(dataflow::KernelOp kernel, const Board &board, Rates rates);
};

/// The task at one end of a channel, or null.
dataflow::TaskOp taskAtEnd(mlir::Value channel, bool producer);

} // namespace lockstep::hardware
