// program.h and program.cu: the host's entries, and the tables that they run from.
#pragma once

#include "compiler/cuda/emit/HostProgram.h"

namespace lockstep::cuda {

std::string printHostHeader(const HostProgram &program);
std::string printHostSource(const HostProgram &program);

} // namespace lockstep::cuda
