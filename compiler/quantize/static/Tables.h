// Any function of one value, as a table with straight lines between its entries.
#pragma once

#include "compiler/quantize/static/Linear.h"
#include "compiler/quantize/static/Plan.h"

namespace lockstep::quantize {

/// `result` as a function of `argument`, through elementwise ops and uniform constants.
struct Chain {
  mlir::Value argument, result;
};

/// A tensor on `grid`. `range` is that of the argument, whose elements are `linear`. The entries
/// are evenly spaced, or 16 to an octave where that is closer. Null if `requantize` fails.
mlir::Value buildLookup(mlir::ImplicitLocOpBuilder &builder, const Chain &chain,
                        const Linear &linear, const Range &range, const Grid &grid);

} // namespace lockstep::quantize
