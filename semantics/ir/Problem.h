// The one error type. Its kind decides the verdict and the exit code.
#pragma once

#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/Location.h"
#include "llvm/Support/Error.h"

#include <cstdint>
#include <string>

namespace lockstep {

enum class ProblemKind : uint8_t {
  BadInput,    ///< The user's file or option is wrong.
  Unsupported, ///< A valid program that this path cannot take.
  Unavailable, ///< A tool is missing; the message says what to install.
  Limit,       ///< A run passed its time, step or memory limit.
  Undefined,   ///< An undefined value mattered, or an op has no meaning (out of bounds, x / 0).
  Assertion,   ///< A `cf.assert` failed.
  Deadlock,    ///< Tasks wait on each other for ever, or a stream was left unread.
  Race,        ///< Parallel iterations touched the same element.
  InvalidIr,   ///< A pass left IR that does not verify.
  Crash,       ///< Emitted code could not be built, crashed or never finished.
  Internal,    ///< A fault in Lockstep.
};

class Problem : public llvm::ErrorInfo<Problem> {
public:
  static char ID; // NOLINT(readability-identifier-naming): LLVM fixes the name.

  ProblemKind kind = ProblemKind::Internal;
  std::string message;  ///< The cause and, where there is one, the remedy.
  std::string location; ///< `file:line:column`, a file name, or empty.
  std::string op;       ///< The name of the op at `location`, or empty.
  std::string layer;    ///< The model's layer that the op is in, or empty.

  /// Writes `location: message`, and the layer.
  void log(llvm::raw_ostream &os) const override;
  std::error_code convertToErrorCode() const override { return llvm::inconvertibleErrorCode(); }
};

llvm::Error makeProblem(ProblemKind kind, const llvm::Twine &message,
                        llvm::StringRef location = {});
llvm::Error makeProblem(ProblemKind kind, const llvm::Twine &message, mlir::Operation *op);

/// Consumes a failure. Errors of other types count as internal.
Problem takeProblem(llvm::Error error);

/// `file:line:column` of the first source position in `location`, or empty.
std::string describeLocation(mlir::Location location);

/// While it lives, keeps the context's first error instead of printing it.
class DiagnosticCapture {
public:
  explicit DiagnosticCapture(mlir::MLIRContext *context);

  /// The first error as a problem, or `fallback` if none was reported.
  llvm::Error take(ProblemKind kind, const llvm::Twine &fallback) const;

private:
  mlir::ScopedDiagnosticHandler handler;
  std::string message;
  std::string location;
  std::string layer;
};

} // namespace lockstep
