#include "golden/intrinsics/MappedSource.h"

#include "compiler/intrinsics/Mapping.h"
#include "compiler/tosa/TosaStep.h"
#include "golden/report/Report.h"

namespace lockstep {

namespace {

class InterpreterTarget : public Target {
public:
  llvm::StringRef name() const override { return interpreterPath; }

  llvm::Expected<std::vector<Step>> steps(mlir::ModuleOp module,
                                          const CompileOptions &options) const override {
    constexpr llvm::StringLiteral phase = "tensors";
    auto mapping = intrinsics::mappingStep(module, phase, name(), options);
    if (!mapping)
      return mapping.takeError();
    std::vector<Step> steps;
    const std::optional<Step> &last = *mapping;
    if (!last)
      return steps;
    if (std::optional<Step> step = tosaStep(module, phase))
      steps.push_back(*step);
    steps.push_back(
        Step::of(phase, "lockstep-isolate-entry{entry=" + quoteOption(options.entry) + "}"));
    steps.push_back(Step::of(phase, "lockstep-generalize-ops"));
    steps.push_back(*last);
    return steps;
  }

  llvm::Error emit(mlir::ModuleOp, const CompileOptions &, llvm::StringRef) const override {
    return makeProblem(ProblemKind::Internal, "the interpreter has no code to emit");
  }
};

} // namespace

llvm::Expected<Lowering> mapForInterpreter(const Case &source, const Deadline &deadline) {
  return Lowering::run(source, InterpreterTarget(), deadline);
}

} // namespace lockstep
