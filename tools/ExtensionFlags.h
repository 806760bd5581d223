// `--link`, and hooks and call builders that are programs.
#pragma once

#include "compiler/Extensions.h"
#include "tools/Flags.h"

namespace lockstep {

void addExtensionFlags(const Subcommand &command, Extensions &extensions);

} // namespace lockstep
