#include "compiler/hardware/Steps.h"

#include "compiler/schedules/Passes.h"
#include "compiler/tosa/TosaStep.h"
#include "semantics/ir/Signature.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace lockstep::hardware {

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
  if (auto entry = findEntry(module, options.entry); !entry)
    return entry.takeError();
  // What else a form with functions needs shows once they have been inlined.
  std::vector<Step> steps = returnSteps(module, options);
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
  if (std::optional<Step> step = tosaStep(module, "linalg"))
    steps.insert(steps.begin(), *step);
  if (llvm::Error error = schedules::addSteps(steps, module, rates == Rates::Vendor ? "hls" : "rtl",
                                              options, {"lockstep-plan-tiles"}))
    return error;
  return steps;
}

} // namespace lockstep::hardware
