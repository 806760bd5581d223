#include "compiler/Target.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

namespace lockstep {

Step Step::of(llvm::StringRef phase, const llvm::Twine &pipeline, PassKind kind) {
  Step step{.pipeline = pipeline.str(), .phase = phase.str(), .kind = kind};
  llvm::StringRef head =
      llvm::StringRef(step.pipeline).take_until([](char c) { return c == '{' || c == ')'; });
  step.pass = head.substr(head.rfind('(') + 1).trim().str();
  return step;
}

llvm::Error runStep(mlir::ModuleOp module, const Step &step) {
  mlir::PassManager manager(module.getContext(), mlir::ModuleOp::getOperationName(),
                            mlir::PassManager::Nesting::Implicit);
  manager.enableVerifier(false);
  std::string complaint;
  llvm::raw_string_ostream complaints(complaint);
  if (mlir::failed(mlir::parsePassPipeline(step.pipeline, manager, complaints)))
    return makeProblem(ProblemKind::BadInput, "cannot read the pass '" + step.pipeline +
                                                  "': " + llvm::StringRef(complaint).trim());
  {
    DiagnosticCapture diagnostics(module.getContext());
    if (mlir::failed(manager.run(module)))
      return diagnostics.take(ProblemKind::Unsupported, "'" + step.pass + "' failed");
  }
  DiagnosticCapture diagnostics(module.getContext());
  if (mlir::failed(mlir::verify(module)))
    return diagnostics.take(ProblemKind::InvalidIr, "the IR does not verify");
  return llvm::Error::success();
}

} // namespace lockstep
