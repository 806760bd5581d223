// The host program's command line.
#pragma once

#include "accelerator.h"

#include <functional>

namespace lockstep {

/// Reads the inputs, calls `compute`, and writes and compares the outputs. Gives the exit code.
int runCommand(int argc, char **argv, const std::vector<Tensor *> &inputs,
               const std::vector<Tensor *> &outputs,
               const std::function<void(Accelerator &)> &compute);

} // namespace lockstep
