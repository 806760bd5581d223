#include "tools/commands/PassFlags.h"

namespace lockstep {

void addPassFlags(const Subcommand &command, Options &options) {
  command.option("--pipeline", options.pipeline, "PASSES",
                 "Checks these passes, in mlir-opt syntax, and no path unless one is named");
  command.list("--pass-kind", options.passKinds, "NAME=KIND",
               "exact, reorders (the default), approximates[:ULPS] or quantizes");
  command.list("--load-pass-plugin", options.passPlugins, "FILE", "Loads passes, as mlir-opt does");
  command.list("--load-dialect-plugin", options.dialectPlugins, "FILE",
               "Loads dialects, as mlir-opt does");
  command.option("--opt-tool", options.optTool, "PATH",
                 "Runs each pass through this program, which takes mlir-opt's flags");
}

} // namespace lockstep
