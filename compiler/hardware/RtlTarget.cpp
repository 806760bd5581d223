#include "compiler/hardware/RtlTarget.h"

#include "compiler/hardware/Steps.h"
#include "compiler/hardware/verilog/Folder.h"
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

namespace {

class RtlTarget : public Target {
public:
  StringRef name() const override { return "rtl"; }

  llvm::Expected<std::vector<Step>> steps(ModuleOp module,
                                          const CompileOptions &options) const override {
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
    auto toStreams = entry ? tensorSteps(*entry, options) : entry.takeError();
    if (!toStreams)
      return toStreams.takeError();
    llvm::append_range(steps, *toStreams);
    llvm::append_range(steps, streamSteps(*entry, *toStreams, options));
    if (!options.memory.empty() || !options.io.empty())
      steps.insert(steps.begin(),
                   Step::of(steps.front().phase,
                            llvm::formatv("lockstep-choose-ports{{memory={0} io={1}}",
                                          quoteOption(options.memory), quoteOption(options.io))));
    if (std::optional<Step> step = tosaStep(module, "linalg"))
      steps.insert(steps.begin(), *step);
    return steps;
  }

  llvm::Error emit(ModuleOp module, const CompileOptions &options,
                   StringRef folder) const override {
    auto board = Board::load(options.board);
    if (!board)
      return board.takeError();
    auto entry = findEntry(module, options.entry);
    if (!entry)
      return entry.takeError();
    return writeVerilogFolder(*entry, *board, folder, options);
  }
};

} // namespace

const Target &rtlTarget() {
  static const RtlTarget target;
  return target;
}

} // namespace lockstep::hardware
