// What Yosys makes of one lane of a floating cell or a divider, from hw/costs/cells.toml.
#pragma once

#include "compiler/hardware/Operators.h"

namespace lockstep::hardware {

/// Whether a scheduled op is an instance of such a cell.
bool hasCell(mlir::Operation *op);

/// With the cell's own registers. Widths and latencies that were not measured are interpolated.
Resources cellCost(mlir::Operation *op, ValueRanges &ranges);

} // namespace lockstep::hardware
