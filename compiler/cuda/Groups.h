// Kernels are made of groups, whose words this folder uses as its own.
#pragma once

#include "compiler/groups/Group.h"

namespace lockstep::cuda {
using namespace groups;
} // namespace lockstep::cuda
