#include "golden/judge/Lowering.h"

namespace lockstep {

Lowering Lowering::run(const Case &source, llvm::StringRef path, std::vector<Step> steps) {
  Lowering lowering{.steps = std::move(steps), .last = source.module.get().clone()};
  mlir::ModuleOp module = *lowering.last;
  for (const Step &step : lowering.steps) {
    source.announce(path, "running '" + step.pass + "'", step.pass);
    mlir::OperationFingerPrint before(module);
    if (llvm::Error error = runStep(module, step)) {
      lowering.failure = takeProblem(std::move(error));
      break;
    }
    bool changed = before != mlir::OperationFingerPrint(module);
    lowering.forms.emplace_back(changed ? module.clone() : nullptr);
  }
  return lowering;
}

llvm::Expected<Lowering> Lowering::run(const Case &source, const Target &target) {
  source.announce(target.name(), "choosing steps");
  auto steps = target.steps(*source.module, source.options.forCompiler());
  if (!steps)
    return steps.takeError();
  return run(source, target.name(), std::move(*steps));
}

mlir::ModuleOp Lowering::before(size_t step, const Case &source) const {
  for (size_t earlier = step; earlier > 0; --earlier)
    if (forms[earlier - 1])
      return *forms[earlier - 1];
  return *source.module;
}

} // namespace lockstep
