// Runs machine code in a child process: natively, or under qemu on another architecture.
#pragma once

#include "sim/Runner.h"

namespace lockstep::cpu {

const Runner &x86Runner();
const Runner &aarch64Runner();
const Runner &armv7Runner();

} // namespace lockstep::cpu
