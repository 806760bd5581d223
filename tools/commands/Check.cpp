#include "golden/Commands.h"
#include "tools/commands/Commands.h"
#include "tools/commands/PassFlags.h"

namespace lockstep {

static llvm::StringRef findMistake(const Request &request) {
  const Options &options = request.options;
  bool isReplayed = options.against || !options.log.empty();
  if (request.programs.empty())
    return "PROGRAM is required, unless there is a --log";
  if (llvm::count(std::array{options.pipeline.has_value(), options.against.has_value(),
                             !options.log.empty()},
                  true) > 1)
    return "give only one of --pipeline, --against and --log";
  if (isReplayed && request.programs.size() > 1)
    return "--against and --log go with one program";
  return {};
}

void addCheck(const Subcommand &root, const Options &defaults) {
  auto request = std::make_shared<Request>(defaults);
  Options &options = request->options;
  options.savesReproducer = true;
  Subcommand command =
      root.add("check", "Compares every path with the source, and names the pass at fault");
  command.list("PROGRAM", request->programs, "", programHelp);
  command.list("--path", options.paths, "P,Q",
               "Any of interp, x86, aarch64, armv7, rtl, hls, cuda (default: all)");
  addCompilingFlags(command, options);
  addIntrinsicsFlag(command, options);
  addRunningFlags(command, options);
  addReportFlags(command, *request);
  addPageFlag(command, *request);
  addWaveformFlag(command, options);
  command.option("--device", options.device, "ssh://HOST", "Runs the one named path there");
  command.option(
      "--intermediates", options.intermediatesFolder, "DIR",
      "If the device disagrees, saves each op's value there and names the first wrong one");
  addXclbinFlag(command, options);
  command.option("--result", options.resultFolder, "DIR",
                 "Takes the outputs from this bundle, which has been run");
  addThreadsFlag(command, options);
  command.list("--expect", options.expectedFiles, "FILE", "The next expected output");
  command.option("--sets", options.sets, "N",
                 "Input sets to generate (default: 3 in all, and more for a small program)");
  addPassFlags(command, options);
  command.option("--against", options.against, "FILE", "Checks this later form of the program");
  command.option(
      "--log", options.log, "FILE",
      "Checks the passes in a log of --mlir-print-ir-after-all; PROGRAM may be left out");
  command.flag("--every-pass", options.everyPass, "Compares after every pass, however slow");
  command.flag("--overflows", options.showOverflows, "Shows where integers wrapped or were cut");
  command.option("-o,--output", options.reproducerFolder, "DIR",
                 "Where to save a finding's reproducer (default: a new temporary folder)");
  command.onRun([request] {
    if (request->programs.empty() && !request->options.log.empty())
      request->programs = {request->options.log};
    llvm::StringRef mistake = findMistake(*request);
    if (mistake.empty())
      return serve(*request, checkProgram);
    llvm::errs() << "lockstep: error: " << mistake << '\n';
    return static_cast<int>(ExitCode::BadInput);
  });
}

} // namespace lockstep
