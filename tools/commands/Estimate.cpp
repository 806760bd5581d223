#include "golden/Commands.h"
#include "tools/OnnxImport.h"
#include "tools/commands/Commands.h"

namespace lockstep {

void addEstimate(const Subcommand &root, const Options &defaults) {
  auto request = std::make_shared<Request>(defaults);
  Subcommand command =
      root.add("estimate", "Counts the hardware's cycles, with no data and no simulator");
  command.single("PROGRAM", request->programs, "", programHelp, Presence::Required);
  addCompilingFlags(command, request->options);
  addIntrinsicsFlag(command, request->options);
  addImportingFlags(command, request->options);
  addSizeFlag(command, request->options);
  addReportFlags(command, *request);
  addPageFlag(command, *request);
  command.option("--trace", request->options.traceFile, "FILE",
                 "Writes a timeline of tasks, stalls and FIFOs, which Perfetto opens");
  command.flag("--synthesize", request->options.synthesize,
               "Runs Yosys too, for real resource counts and the deepest logic path");
  command.onRun([request] { return serve(*request, estimateProgram); });
}

} // namespace lockstep
