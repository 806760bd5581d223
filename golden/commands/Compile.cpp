// The commands that lower a program and run nothing: `compile` and `estimate`.
#include "golden/Commands.h"
#include "golden/cases/Reproducer.h"
#include "golden/commands/WithCase.h"
#include "golden/judge/Backend.h"
#include "golden/judge/Lowering.h"

#include "llvm/Support/Regex.h"

namespace lockstep {

/// Writes `steps/NN-PASS.mlir` for each step that changed the IR. Step 00 is the source.
/// The forms of an earlier compilation go.
static llvm::Error keepForms(const Case &source, const Lowering &lowering) {
  std::string folder = joinPath(source.options.outputFolder, "steps");
  std::error_code code;
  for (llvm::sys::fs::directory_iterator file(folder, code), end; !code && file != end;
       file.increment(code))
    if (llvm::Regex("^[0-9]{2,}-.*[.]mlir$").match(llvm::sys::path::filename(file->path())))
      std::ignore = llvm::sys::fs::remove(file->path());

  auto keep = [&](size_t number, llvm::StringRef name, mlir::ModuleOp form) {
    return writeProgram(joinPath(folder, llvm::formatv("{0,0+2}-{1}.mlir", number, name)), form);
  };
  if (llvm::Error error = keep(0, "source", *source.module))
    return error;
  for (auto [step, form] : llvm::enumerate(lowering.forms))
    if (llvm::Error error =
            form ? keep(step + 1, lowering.steps[step].pass, *form) : llvm::Error::success())
      return error;
  return llvm::Error::success();
}

Report compileProgram(llvm::StringRef program, llvm::StringRef name, const Options &options) {
  return withCase(program, options, [&](Case &source, Report &report) -> llvm::Error {
    auto target = targetOf(name, options);
    auto lowering = target ? Lowering::run(source, **target) : target.takeError();
    if (!lowering)
      return lowering.takeError();
    // The forms that led to a failure are the ones most worth keeping.
    if (llvm::Error error = options.keep ? keepForms(source, *lowering) : llvm::Error::success())
      return error;
    if (const std::optional<Problem> &failure = lowering->failure)
      return llvm::make_error<Problem>(*failure);
    if (llvm::Error error = emitFolder(source, **target, *lowering->last, options.outputFolder))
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
