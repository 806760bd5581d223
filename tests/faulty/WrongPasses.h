// Passes with known faults, for showing that a check can fail. The product does not link them.
#pragma once

namespace lockstep::testing {

/// Registers the `test-*` passes.
void registerWrongPasses();

} // namespace lockstep::testing
