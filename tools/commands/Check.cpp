#include "golden/Commands.h"
#include "tools/commands/Commands.h"

namespace lockstep {

void addCheck(const Subcommand &root, const Options &defaults) {
  auto request = std::make_shared<Request>(defaults);
  Options &options = request->options;
  Subcommand command =
      root.add("check", "Compares every path with the source, and names the pass at fault");
  command.list("PROGRAM", request->programs, "", programHelp, Presence::Required);
  command.list("--path", options.paths, "P,Q", "Any of interp, x86, aarch64, rtl (default: all)");
  addCompilingFlags(command, options);
  addRunningFlags(command, options);
  addReportFlags(command, *request);
  command.list("--expect", options.expectedFiles, "FILE", "The next expected output");
  command.option("--sets", options.sets, "N",
                 "Input sets to generate (default: 3, or 2 beside given inputs)");
  command.option("--pipeline", options.pipeline, "PASSES",
                 "Checks these passes, in mlir-opt syntax, and no path unless one is named");
  command.flag("--every-pass", options.everyPass, "Compares after every pass, however slow");
  command.flag("--overflows", options.showOverflows, "Shows where integers wrapped or were cut");
  command.option("-o,--output", options.reproducerFolder, "DIR",
                 "Saves a finding's reproducer here");
  command.onRun([request] { return serve(*request, checkProgram); });
}

} // namespace lockstep
