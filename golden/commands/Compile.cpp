// The commands that lower a program and run nothing: `compile` and `estimate`.
#include "golden/Commands.h"
#include "golden/commands/CompiledFolder.h"
#include "golden/commands/WithCase.h"
#include "golden/judge/Backend.h"
#include "golden/judge/Lowering.h"

namespace lockstep {

Report compileProgram(llvm::StringRef program, llvm::StringRef target, const Options &options) {
  return withCase(program, options, [&](Case &source, Report &report) -> llvm::Error {
    auto chosen = soleTargetOf(target, options);
    auto lowering = chosen ? Lowering::run(source, **chosen) : chosen.takeError();
    if (!lowering)
      return lowering.takeError();
    if (llvm::Error error = writeCompiledFolder(source, **chosen, *lowering))
      return error;
    report.outputs.push_back("wrote " + joinPath(options.outputFolder, "manifest.json"));
    return llvm::Error::success();
  });
}

Report estimateProgram(llvm::StringRef program, const Options &options) {
  return withCase(program, options, [&](Case &source, Report &report) -> llvm::Error {
    auto target = targetOf("rtl", options);
    auto lowering = target ? Lowering::run(source, **target) : target.takeError();
    if (!lowering)
      return lowering.takeError();
    if (const std::optional<Problem> &failure = lowering->failure)
      return llvm::make_error<Problem>(*failure);
    source.announce("rtl", "counting cycles");
    return dataflow::estimate(*lowering->last, source.options.deadline()).moveInto(report.estimate);
  });
}

} // namespace lockstep
