// The benchmark's passes: a wrong one, and a right one that changes as much rounding as it can.
#pragma once

namespace lockstep::bench {

/// `seed-fault{kind=K seed=N}` calls `seedFault`. `reorder-sums{seed=N}` permutes the loops of each
/// sum, and splits it into lanes that are added up at the end.
void registerPasses();

} // namespace lockstep::bench
