#include "golden/Commands.h"
#include "golden/commands/WithCase.h"
#include "golden/estimate/Bounds.h"
#include "golden/estimate/Costs.h"
#include "golden/estimate/Drawing.h"
#include "golden/estimate/Timeline.h"
#include "golden/intrinsics/Declared.h"
#include "golden/intrinsics/Implementations.h"
#include "golden/judge/Backend.h"
#include "golden/judge/Lowering.h"
#include "semantics/ir/Overwriting.h"
#include "sim/synthesis/Synthesis.h"

namespace lockstep {

Report estimateProgram(llvm::StringRef program, const Options &options) {
  return withCase(program, options, [&](Case &source, Report &report) -> llvm::Error {
    if (llvm::Error error = options.synthesize ? checkSynthesisAvailable() : llvm::Error::success())
      return error;
    if (llvm::Error error = checkReplacesJson(options.traceFile, "--trace"))
      return error;
    if (llvm::Error error = checkDeclarations(source, {"rtl"}, report))
      return error;
    auto target = targetOf("rtl", options);
    auto lowering = target ? Lowering::run(source, **target) : target.takeError();
    if (!lowering)
      return lowering.takeError();
    if (const std::optional<Problem> &failure = lowering->failure)
      return llvm::make_error<Problem>(*failure);
    mlir::ModuleOp lowered = *lowering->last;
    if (llvm::Error error = adoptIntrinsics(source, **target, lowered, report);
        error || report.blame)
      return error;
    source.announce("rtl", "counting cycles");
    Deadline deadline = source.options.deadline();
    auto estimate = estimateOnBoard(lowered, source.options, deadline);
    if (!estimate && !options.traceFile.empty())
      report.notes.emplace_back("a run that does not end has no trace; 'lockstep run --path rtl "
                                "--waveform FILE' shows a deadlock");
    if (!estimate)
      return estimate.takeError();
    report.estimate = *estimate;
    if (!options.traceFile.empty())
      if (llvm::Error error = writeTimeline(lowered, *estimate, options.traceFile, deadline))
        return error;
    if (llvm::Error error = drawDesign(lowered, source.options, deadline, report))
      return error;
    return addCosts(source, **target, lowered, report);
  });
}

} // namespace lockstep
