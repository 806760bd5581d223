#include "compiler/hardware/Steps.h"

#include "compiler/hardware/Levels.h"
#include "compiler/hardware/PassSupport.h"
#include "compiler/schedules/Passes.h"
#include "compiler/tosa/TosaStep.h"
#include "semantics/ir/Problem.h"
#include "semantics/ir/Signature.h"
#include "semantics/ir/dataflow/Parts.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace lockstep::hardware {

Operation *hardwareOf(FunctionOpInterface entry) {
  return dataflow::isSequence(entry) ? entry->getParentOp() : entry;
}

std::string boardOption(const CompileOptions &options) {
  return "{board=" + quoteOption(options.board) + "}";
}

std::string boardAndDspOptions(const CompileOptions &options) {
  return llvm::formatv("{{board={0} dsp={1}}", quoteOption(options.board),
                       options.dsp.value_or(-1));
}

llvm::Expected<std::vector<Step>> hardwareSteps(ModuleOp module, const CompileOptions &options,
                                                Rates rates) {
  if (auto board = Board::load(options.board); !board)
    return board.takeError();
  auto given = findEntry(module, options.entry);
  if (!given)
    return given.takeError();
  // What else a form needs shows once its functions have been inlined, or its layers shared.
  std::vector<Step> steps = returnSteps(module, options);
  std::optional<Step> tosa = tosaStep(module, "linalg");
  if (options.sharesLayers && !dataflow::isSequence(*given)) {
    if (holds<dataflow::KernelOp>(module) || module->hasAttr(boardAttribute))
      return makeProblem(ProblemKind::BadInput,
                         "this program is already lowered without --share-layers; leave that out, "
                         "or start from the source",
                         *given);
    if (std::optional<Step> first = std::exchange(tosa, std::nullopt))
      steps.push_back(*first);
    steps.push_back(
        Step::of("linalg", "lockstep-share-layers{entry=" + quoteOption(options.entry) + "}"));
  }
  OwningOpRef<ModuleOp> inlined = steps.empty() ? nullptr : module.clone();
  for (const Step &step : steps)
    if (llvm::Error error = runStep(*inlined, step))
      return error;
  auto entry = findEntry(inlined ? *inlined : module, options.entry);
  auto toStreams = entry ? tensorSteps(*entry, rates == Rates::Vendor ? "hls" : "rtl", options)
                         : entry.takeError();
  if (!toStreams)
    return toStreams.takeError();
  llvm::append_range(steps, *toStreams);
  llvm::append_range(steps, streamSteps(*entry, *toStreams, options, rates));
  if (!options.memory.empty() || !options.io.empty())
    steps.insert(steps.begin(),
                 Step::of(steps.front().phase,
                          llvm::formatv("lockstep-choose-ports{{memory={0} io={1}}",
                                        quoteOption(options.memory), quoteOption(options.io))));
  if (tosa)
    steps.insert(steps.begin(), *tosa);
  if (llvm::Error error = schedules::addSteps(steps, module, rates == Rates::Vendor ? "hls" : "rtl",
                                              options, {"lockstep-plan-tiles"}))
    return error;
  return steps;
}

} // namespace lockstep::hardware
