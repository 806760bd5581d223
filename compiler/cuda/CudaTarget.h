// The pipeline from tensors to CUDA.
#pragma once

#include "compiler/Target.h"

namespace lockstep::cuda {

const Target &cudaTarget();

} // namespace lockstep::cuda
