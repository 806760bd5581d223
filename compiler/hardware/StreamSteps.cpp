#include "compiler/hardware/Steps.h"

using namespace mlir;

namespace lockstep::hardware {

std::vector<Step> streamSteps(FunctionOpInterface, const CompileOptions &options) {
  std::string board = boardOption(options);
  std::string budget = boardAndDspOptions(options);
  return {
      Step::of("streams", "lockstep-insert-memory-ports" + board),
      Step::of("loops", "lockstep-pipeline-loops"),
      // Before scheduling, so that a guard or an address is built once.
      Step::of("loops", "cse"),
      Step::of("schedule", "lockstep-schedule-tasks" + board),
      Step::of("schedule",
               "lockstep-size-fifos{depth=" + Twine(options.fifoDepth.value_or(0)) + "}"),
      Step::of("schedule", "lockstep-check-fit" + budget),
  };
}

} // namespace lockstep::hardware
