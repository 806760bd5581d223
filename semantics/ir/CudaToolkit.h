// The parts of NVIDIA's toolkit, where it is installed.
#pragma once

#include "semantics/ir/Problem.h"

namespace lockstep {

/// `nvcc` or `ptxas`: under `CUDA_HOME`, or else on the PATH. Fails as `Unavailable`.
llvm::Expected<std::string> findCudaTool(llvm::StringRef name);

llvm::Expected<std::string> findLibdevice();

} // namespace lockstep
