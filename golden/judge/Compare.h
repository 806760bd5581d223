// Compares one output with what it should be.
#pragma once

#include "golden/report/Report.h"
#include "golden/rounding/Bound.h"

namespace lockstep {

/// Bit for bit, NaN payloads aside. `output` is the tensor's position, for the report.
Outcome compareExactly(size_t output, const Tensor &expected, const Tensor &actual);

/// Where two float tensors of one type differ, holds `doubted`, which is one of them, to the bound.
/// `source` is the source program's own result.
Outcome compareWithinBound(size_t output, const Tensor &expected, const Tensor &actual,
                           const Tensor &doubted, const Tensor &source, const OutputBound &bound);

} // namespace lockstep
