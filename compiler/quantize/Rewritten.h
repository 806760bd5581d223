// A quantized program, with what it takes to compare it with its source layer by layer.
#pragma once

#include "compiler/quantize/Scheme.h"
#include "compiler/quantize/numbers/Field.h"
#include "compiler/quantize/numbers/Grid.h"

#include "mlir/IR/BuiltinOps.h"

#include <cmath>

namespace lockstep::quantize {

/// `rounded * scale + offset` stands for the float program's `source`.
struct Probe {
  mlir::Value source, rounded;
  Field scale = 1, offset = 0;
  std::optional<Grid> grid;     ///< Where calibration chose the range, so that values can saturate.
  double maskLimit = -INFINITY; ///< The source's numbers up to this are not compared.
};

struct RoundedWeight {
  std::string layer, format;
  double error = 0;
};

struct Rewritten {
  mlir::OwningOpRef<mlir::ModuleOp> module;
  std::vector<Probe> probes;
  std::vector<RoundedWeight> weights;
};

} // namespace lockstep::quantize
