// Runs the forms on both sides of a step in f64, where a change of order no longer shows.
#pragma once

#include "golden/report/Report.h"
#include "golden/rounding/Yardstick.h"

#include <deque>

namespace lockstep {

/// Gives a fresh deadline each time.
using OptionsSource = std::function<InterpreterOptions()>;

class Twins {
public:
  /// `source` is the program that all forms come from.
  Twins(Form source, llvm::ArrayRef<Tensor> inputs, OptionsSource options);

  /// The source's outputs in f64, if it can be run so.
  const std::optional<std::vector<Tensor>> &truth() const { return sourceResults; }

  /// `Agree` if the forms give the same output. `Disagree` if they differ by more than the rounding
  /// of the constants that changed. Otherwise, as after an approximation, `Inconclusive`.
  Outcome compare(size_t output, const Form &before, const Form &after);

private:
  std::optional<std::vector<Tensor>> resultsOf(const Form &form);
  std::optional<std::vector<double>> reachOfConstants(size_t output, const Form &form,
                                                      const Form &other,
                                                      llvm::ArrayRef<double> distances);

  Form source;
  std::vector<Tensor> inputs;
  OptionsSource options;
  std::optional<std::vector<Tensor>> sourceResults;
  /// The source in f64, and the noise that is left there.
  mlir::OwningOpRef<mlir::ModuleOp> wide;
  std::optional<Yardstick> noise;
  /// Of the last few forms, since a step starts from the one before.
  std::deque<std::pair<mlir::OperationFingerPrint, std::optional<std::vector<Tensor>>>> recent;
};

} // namespace lockstep
