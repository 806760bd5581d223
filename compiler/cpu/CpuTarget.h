// The targets that end in machine code.
#pragma once

#include "compiler/Target.h"

namespace lockstep::cpu {

const Target &x86Target();
const Target &aarch64Target();
const Target &armv7Target();

} // namespace lockstep::cpu
