// Calibration data, cut into runs of the program.
#pragma once

#include "golden/cases/Case.h"

namespace lockstep::quantize {

/// The arguments of one run.
using Inputs = std::vector<Tensor>;

/// Reads the case's input files. Each holds its argument, any number of its rows, or a stack of
/// such arguments. A short last batch is filled from the first rows. Refuses NaNs, and floats that
/// never vary.
llvm::Expected<std::vector<Inputs>> readSamples(const Case &source,
                                                std::vector<std::string> &notes);

} // namespace lockstep::quantize
