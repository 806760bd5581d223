// Tells rounding from a fault, for one program on one set of inputs. docs/checking.md has the
// rules.
#pragma once

#include "golden/judge/Leeway.h"
#include "golden/judge/Twins.h"

#include <map>

namespace lockstep {

class RoundingJudge {
public:
  /// `outputs` are what `program` gives on `inputs`.
  RoundingJudge(const Form &program, llvm::ArrayRef<Tensor> inputs, llvm::ArrayRef<Tensor> outputs,
                const OptionsSource &options);

  /// `accepted` and `actual` have one type, and differ.
  Outcome judge(size_t output, const Tensor &accepted, const Tensor &actual, const Leeway &leeway);

  /// For a judge with no interpreter, three f64 tensors: each element's true value, the distance
  /// from it that rounding explains, and its scale. None if the output's shape is not known so.
  llvm::Expected<std::vector<Tensor>> boundsOf(size_t output, const Leeway &leeway);

  /// Says so if the program's own rounding has cost it half its digits. Otherwise empty.
  std::string describeConditioning() const;

private:
  struct Comparison;

  Yardstick &yardstickFor(const Leeway &leeway);
  bool isOwnRounding(const Comparison &comparison, const Leeway &leeway);
  Outcome judgeOutside(const Comparison &comparison, const Leeway &leeway);
  Outcome judgeInside(const Comparison &comparison, const Leeway &leeway);

  Form program;
  std::vector<Tensor> inputs, outputs;
  OptionsSource options;
  Twins twins;
  /// In f64, or else the program's own outputs.
  std::vector<Tensor> truth;
  std::map<std::pair<double, bool>, Yardstick> yardsticks;
};

} // namespace lockstep
