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

} // namespace lockstep
