#include "golden/rounding/Bound.h"

namespace lockstep {

llvm::Expected<std::vector<OutputBound>> deriveBounds(mlir::ModuleOp source,
                                                      llvm::ArrayRef<Tensor> inputs,
                                                      const InterpreterOptions &options) {
  return makeProblem(ProblemKind::Unsupported, "no op has a rule yet");
}

} // namespace lockstep
