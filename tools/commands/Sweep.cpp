#include "golden/sweep/Sweep.h"
#include "tools/OnnxImport.h"
#include "tools/commands/Commands.h"

namespace lockstep {

void addSweep(const Subcommand &root, const Options &defaults) {
  auto request = std::make_shared<Request>(defaults);
  auto sweep = std::make_shared<SweepOptions>();
  Subcommand command =
      root.add("sweep", "Estimates hardware at several settings, and finds the Pareto front");
  command.single("PROGRAM", request->programs, "", programHelp, Presence::Required);
  command.pairs("--vary", "OPTION=A,B", "board, dsp, fifo-depth, memory, io or share-layers",
                [sweep](std::string name, std::string values) {
                  sweep->axes.emplace_back(std::move(name), std::move(values));
                });
  addCompilingFlags(command, request->options);
  addIntrinsicsFlag(command, request->options);
  addImportingFlags(command, request->options);
  addReportFlags(command, *request);
  addPageFlag(command, *request);
  addBatchFlags(command, sweep->batch);
  command.onRun([request, sweep] {
    if (sweep->axes.empty())
      return exitCodeOf(makeProblem(ProblemKind::BadInput,
                                    "a sweep needs something to vary, such as '--vary dsp=32,64'"));
    return serve(*request, [&](llvm::StringRef program, const Options &options) {
      return sweepProgram(program, *sweep, options);
    });
  });
}

} // namespace lockstep
