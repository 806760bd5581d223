// `lockstep quantize`: calibrates a float program, has it rewritten, and measures what that cost.
#pragma once

#include "compiler/quantize/Scheme.h"
#include "golden/Options.h"
#include "golden/report/Report.h"

namespace lockstep {

/// Calibrates on the input files of `options`, or else the case's. Writes a new case to the output
/// folder, whose expected outputs are the quantized program's own.
Report quantizeProgram(llvm::StringRef program, const Options &options,
                       const quantize::Scheme &scheme, double percentile = 100);

} // namespace lockstep
