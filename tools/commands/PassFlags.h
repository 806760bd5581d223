// The flags that bring in a user's own passes.
#pragma once

#include "golden/Options.h"
#include "tools/Flags.h"

namespace lockstep {

/// `--pipeline`, `--pass-kind`, `--load-pass-plugin`, `--load-dialect-plugin` and `--opt-tool`.
void addPassFlags(const Subcommand &command, Options &options);

} // namespace lockstep
