// Ops that only move, compare and choose floats: reshapes, slices, pads, gathers, maxima, argmax.
// Given integers on one grid they do the same.
#pragma once

#include "compiler/quantize/numbers/Grid.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/IRMapping.h"

namespace lockstep::quantize {

bool isSelection(mlir::Operation *op);

/// The floats whose numbers the op may see, constants in its body included.
llvm::SmallVector<mlir::Value> sourcesOf(mlir::Operation *op);

/// A copy of `op` with `element` for each float type. `integers` maps what it takes from outside:
/// its integers, and its sources on `grid`. Each of `rowScales` maps a table that is gathered from
/// to the steps of the grid that a 1 in each of its rows stands for.
mlir::Operation *buildSelection(mlir::ImplicitLocOpBuilder &builder, mlir::Operation *op,
                                mlir::IRMapping &integers, const Grid &grid, mlir::Type element,
                                const mlir::IRMapping &rowScales);

} // namespace lockstep::quantize
