// Compares one output with what it should be.
#pragma once

#include "golden/report/Report.h"

namespace lockstep {

/// A flag for each element whose bits differ, NaN payloads aside. The tensors have one type.
std::vector<bool> markDifferences(const Tensor &expected, const Tensor &actual);

/// `output` is the tensor's position, for the report.
Outcome outcomeOf(Status status, size_t output, Difference difference);

/// Bit for bit, NaN payloads aside.
Outcome compareExactly(size_t output, const Tensor &expected, const Tensor &actual);

} // namespace lockstep
