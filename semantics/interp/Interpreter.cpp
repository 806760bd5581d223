#include "semantics/interp/Interpreter.h"

namespace lockstep {

llvm::Expected<std::vector<Tensor>> interpret(mlir::ModuleOp module, llvm::ArrayRef<Tensor> inputs,
                                              const InterpreterOptions &options) {
  return makeProblem(ProblemKind::Unsupported, "the interpreter knows no op yet", module);
}

} // namespace lockstep
