// Estimates a launch's cycles from what was counted of it, with no GPU.
#pragma once

#include "compiler/cuda/Arch.h"

namespace lockstep::cuda {

struct CountedLaunch {
  int64_t blocks = 1, threads = 1, sharedBytes = 0;
  int64_t registers = 1, spilledBytes = 0; ///< Of a thread, as ptxas gives them.
  bool usesTensorCores = false;
  // Of one block.
  double loads = 0, stores = 0, transactions = 0; ///< In global memory.
  double sharedPasses = 0, multiplies = 0;
};

double cyclesOf(const CountedLaunch &launch, const Arch &arch);

} // namespace lockstep::cuda
