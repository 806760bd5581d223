// What a program's outputs should be, and how far rounding moves each element from there.
#pragma once

#include "golden/Form.h"
#include "golden/rounding/Noise.h"

namespace lockstep {

/// Zero for two NaNs, and infinite for one.
double distanceBetween(double a, double b);

/// The outputs of the program in f64, with its contractions on OpenBLAS. Nothing if it cannot be
/// widened or run.
std::optional<std::vector<Tensor>> runInF64(const Form &program, llvm::ArrayRef<Tensor> inputs,
                                            InterpreterOptions options);

class Yardstick {
public:
  /// `own` is what the program gives on `inputs`, and `truth` what it should. The program's module
  /// must outlive this.
  Yardstick(Form program, llvm::ArrayRef<Tensor> inputs, llvm::ArrayRef<Tensor> own,
            llvm::ArrayRef<Tensor> truth, Noise noise);

  llvm::ArrayRef<double> truth(size_t output) const { return outputs[output].truth; }

  /// For each element, the distance from the truth that rounding explains. It makes perturbed runs
  /// until that covers `distances`, or more runs would not help. Fails if the runs do.
  llvm::Expected<std::vector<double>> bound(size_t output, llvm::ArrayRef<double> distances,
                                            const InterpreterOptions &options);

private:
  struct Output {
    mlir::Type type;
    std::vector<double> truth, ownError;
    std::vector<double> farthest; ///< Of the perturbed runs.
    double ownSquares = 0, perturbedSquares = 0;
  };

  llvm::Error addRun(InterpreterOptions options);
  std::vector<double> boundSoFar(const Output &output) const;

  Form program;
  std::vector<Tensor> inputs;
  Noise noise;
  std::vector<Output> outputs;
  bool isSmooth = true;
  int runs = 0;
  int failures = 0;
};

} // namespace lockstep
