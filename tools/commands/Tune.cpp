#include "golden/tune/Tune.h"

#include "tools/commands/Commands.h"

namespace lockstep {

void addTune(const Subcommand &root, const Options &defaults) {
  auto request = std::make_shared<Request>(defaults);
  Options &options = request->options;
  options.savesReproducer = true;
  auto tuning = std::make_shared<TuneOptions>();
  Subcommand command = root.add("tune", "Searches for a quicker schedule, and checks the winner");
  command.single("PROGRAM", request->programs, "", programHelp, Presence::Required);
  command.option("--target", tuning->target, "PATH", "x86, aarch64, rtl, hls or cuda",
                 Presence::Required);
  command.option("-o,--output", tuning->file, "FILE",
                 "The schedule to write (default: schedule.mlir)");
  command.option("--budget", tuning->budget, "SECONDS", "For the search (default: 300)");
  addCompilingFlags(command, options);
  addIntrinsicsFlag(command, options);
  addRunningFlags(command, options);
  addThreadsFlag(command, options);
  addReportFlags(command, *request);
  command.onRun([request, tuning] {
    return serve(*request, [&](llvm::StringRef program, const Options &given) {
      return tuneProgram(program, *tuning, given);
    });
  });
}

} // namespace lockstep
