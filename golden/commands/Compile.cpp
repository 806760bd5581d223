#include "golden/Commands.h"
#include "golden/commands/CompiledFolder.h"
#include "golden/commands/WithCase.h"
#include "golden/intrinsics/Declared.h"
#include "golden/intrinsics/Implementations.h"
#include "golden/judge/Backend.h"
#include "golden/judge/Lowering.h"

namespace lockstep {

Report compileProgram(llvm::StringRef program, llvm::StringRef target, const Options &options) {
  return withCase(program, options, [&](Case &source, Report &report) -> llvm::Error {
    auto chosen = soleTargetOf(target, options);
    if (llvm::Error error =
            chosen ? checkDeclarations(source, target.str(), report) : chosen.takeError())
      return error;
    auto lowering = Lowering::run(source, **chosen);
    if (!lowering)
      return lowering.takeError();
    if (!lowering->failure)
      if (llvm::Error error = adoptIntrinsics(source, **chosen, *lowering->last, report);
          error || report.blame)
        return error;
    if (llvm::Error error = writeCompiledFolder(source, **chosen, *lowering))
      return error;
    report.outputs.push_back("wrote " + joinPath(options.outputFolder, "manifest.json"));
    return llvm::Error::success();
  });
}

} // namespace lockstep
