// The flags of `lockstep`. docs/commands.md describes them.
#pragma once

#include "golden/Options.h"

namespace lockstep {

struct Invocation {
  enum class Command : uint8_t { Run, Check, Compile, Estimate };

  Command command = Command::Check;
  std::vector<std::string> programs;
  std::string target;
  std::string json; ///< A file, `-` for standard output, or empty.
  Options options;
};

/// Gives an exit code if there is nothing left to do: after bad usage, `--help` or `--version`.
std::optional<int> parseFlags(int argc, char **argv, Invocation &invocation);

} // namespace lockstep
