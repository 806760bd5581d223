#include "golden/Commands.h"
#include "tools/commands/Commands.h"

namespace lockstep {

void addRun(const Subcommand &root, const Options &defaults) {
  auto request = std::make_shared<Request>(defaults);
  Options &options = request->options;
  options.savesReproducer = true;
  Subcommand command = root.add("run", "Runs a program on one path");
  command.single("PROGRAM", request->programs, "", programHelp, Presence::Required);
  command.single("--path", options.paths, "PATH",
                 "interp (the default), x86, aarch64, armv7, rtl, hls or cuda");
  addCompilingFlags(command, options);
  addIntrinsicsFlag(command, options);
  addRunningFlags(command, options);
  addReportFlags(command, *request);
  addWaveformFlag(command, options);
  command.option("-o,--output", options.outputFolder, "DIR", "Writes output_N.npy here");
  command.option("--repeat", options.repeat, 1, 1'000'000,
                 "Reports the best time of this many runs");
  addThreadsFlag(command, options);
  command.flag("--profile", options.profiles, "Shows the time of each layer on a CPU");
  command.flag("--overflows", options.showOverflows, "Shows where integers wrapped or were cut");
  command.onRun([request] { return serve(*request, runProgram); });
}

} // namespace lockstep
