#include "semantics/ir/Problem.h"

#include "semantics/ir/Layers.h"

#include "mlir/IR/Operation.h"
#include "llvm/Support/FormatVariadic.h"

namespace lockstep {

char Problem::ID = 0;

void Problem::log(llvm::raw_ostream &os) const {
  if (!location.empty())
    os << location << ": ";
  os << message;
  if (!layer.empty())
    os << " (in layer '" << layer << "')";
}

static std::unique_ptr<Problem> newProblem(ProblemKind kind, const llvm::Twine &message,
                                           llvm::StringRef location) {
  auto problem = std::make_unique<Problem>();
  problem->kind = kind;
  problem->message = message.str();
  problem->location = location.str();
  return problem;
}

llvm::Error makeProblem(ProblemKind kind, const llvm::Twine &message, llvm::StringRef location) {
  return {newProblem(kind, message, location)};
}

llvm::Error makeProblem(ProblemKind kind, const llvm::Twine &message, mlir::Operation *op) {
  auto problem = newProblem(kind, message, describeLocation(op->getLoc()));
  problem->op = op->getName().getStringRef().str();
  problem->layer = layerOf(op->getLoc());
  return {std::move(problem)};
}

Problem takeProblem(llvm::Error error) {
  Problem result;
  llvm::handleAllErrors(
      std::move(error), [&](const Problem &problem) { result = problem; },
      [&](const llvm::ErrorInfoBase &other) { result.message = other.message(); });
  return result;
}

std::string describeLocation(mlir::Location location) {
  auto position = location->findInstanceOf<mlir::FileLineColLoc>();
  if (!position)
    return {};
  return llvm::formatv("{0}:{1}:{2}", position.getFilename().getValue(), position.getLine(),
                       position.getColumn());
}

DiagnosticCapture::DiagnosticCapture(mlir::MLIRContext *context)
    : handler(context, [this](mlir::Diagnostic &diagnostic) {
        if (diagnostic.getSeverity() == mlir::DiagnosticSeverity::Error && message.empty()) {
          message = diagnostic.str();
          location = describeLocation(diagnostic.getLocation());
          layer = layerOf(diagnostic.getLocation());
        }
        return mlir::success();
      }) {}

llvm::Error DiagnosticCapture::take(ProblemKind kind, const llvm::Twine &fallback) const {
  auto problem = newProblem(kind, message.empty() ? fallback.str() : message, location);
  problem->layer = layer;
  return {std::move(problem)};
}

} // namespace lockstep
