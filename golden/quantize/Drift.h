// How far a quantized program is from its source on the calibration data.
#pragma once

#include "compiler/quantize/Interface.h"
#include "compiler/quantize/Rewritten.h"
#include "golden/quantize/Samples.h"
#include "golden/report/Report.h"

namespace lockstep::quantize {

/// Differences between exact numbers and what stands for them. Masks are left out.
struct Distance {
  double squares = 0, squaredErrors = 0, largestError = 0;

  void add(double exact, double rounded);
  /// The root of the squared errors over that of the squares.
  double relative() const;
};

struct LayerDrift {
  std::string name;
  std::optional<RoundedWeight> weights; ///< Those with the largest error.
  std::optional<Distance> distance;     ///< Of the last value that it stores.
  int64_t rounded = 0, saturated = 0;   ///< Elements, of all values with a calibrated range.
};

struct OutputDrift {
  Distance distance;
  int64_t rows = 0, sameArgmax = 0; ///< Along the last dimension.
};

struct Drift {
  size_t runs = 0;
  std::vector<LayerDrift> layers;
  std::vector<OutputDrift> outputs;
  /// The quantized program's on the first run.
  std::vector<Tensor> firstInputs, firstOutputs;
};

/// `source` is the float program that `rewritten` was made from.
llvm::Expected<Drift> measureDrift(const Case &source, const Rewritten &rewritten,
                                   const Interface &interface, llvm::ArrayRef<Inputs> samples);

/// Adds its tables and its JSON fields.
void describeDrift(const Drift &drift, const Interface &interface, Report &report);

} // namespace lockstep::quantize
