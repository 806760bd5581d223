#include "compiler/Passes.h"
#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/Steps.h"
#include "semantics/ir/dataflow/Functions.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

std::vector<Step> returnSteps(ModuleOp module, const CompileOptions &options) {
  std::vector<Step> steps;
  if (findOp(module, isLaunchable))
    steps.push_back(Step::of(
        "streams", "lockstep-convert-func-to-dataflow{entry=" + quoteOption(options.entry) + "}"));
  if (holds<PragmaOp>(module))
    steps.push_back(Step::of("streams", "lockstep-absorb-pragmas"));
  return steps;
}

std::vector<Step> streamSteps(FunctionOpInterface entry, ArrayRef<Step> earlier,
                              const CompileOptions &options, Rates rates) {
  Operation *own = hardwareOf(entry);
  std::string board = boardOption(options);
  auto atRates = [&](std::string braces) {
    return rates == Rates::Vendor ? braces.insert(1, "vendor-rates=true ") : braces;
  };
  std::vector<Step> steps;
  Step expand = Step::of("loops", "lockstep-expand-math", PassKind::Approximates);
  expand.ulps = expandedMathUlps;
  if (findOp(own, isApproximatedMath) &&
      llvm::none_of(earlier, [&](const Step &step) { return step.pass == expand.pass; }))
    steps.push_back(expand);
  // Upstream's passes fold as they go, so they run only where there is work for them.
  if (findOp(own, [](Operation *op) {
        auto structured = dyn_cast<linalg::LinalgOp>(op);
        return structured && structured.hasPureBufferSemantics();
      }))
    steps.push_back(Step::of("loops", "convert-linalg-to-loops"));
  if (holds<memref::SubViewOp>(own))
    steps.push_back(Step::of("loops", "fold-memref-alias-ops"));
  steps.insert(
      steps.end(),
      {
          Step::of("loops", "lockstep-lower-affine-loops"),
          Step::of("loops", "lockstep-insert-memory-ports" + board),
          Step::of("loops", "lockstep-pipeline-loops"),
          // Before scheduling, so that a guard or an address is built once.
          Step::of("loops", "cse"),
          Step::of("schedule", "lockstep-schedule-tasks" + board),
          Step::of("schedule",
                   llvm::formatv("lockstep-size-fifos{{board={0} depth={1}}",
                                 quoteOption(options.board), options.fifoDepth.value_or(0))),
          // After sizing, since a FIFO's depth decides its kind of memory.
          Step::of("schedule", "streamtensor-generate-directive" + board),
          Step::of("schedule", "lockstep-check-fit" + atRates(boardAndDspOptions(options))),
          Step::of("schedule", "lockstep-place-tasks" + atRates(board)),
      });
  return steps;
}

} // namespace lockstep::hardware
