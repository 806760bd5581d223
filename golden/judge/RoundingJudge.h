// Tells rounding from a fault, for one program on one set of inputs. docs/checking.md has the
// rules.
#pragma once

#include "golden/judge/Leeway.h"
#include "golden/report/Report.h"
#include "golden/rounding/Yardstick.h"

#include <map>

namespace lockstep {

class RoundingJudge {
public:
  /// `outputs` are what `program` gives on `inputs`. `options` gives a fresh deadline each time.
  RoundingJudge(Form program, llvm::ArrayRef<Tensor> inputs, llvm::ArrayRef<Tensor> outputs,
                std::function<InterpreterOptions()> options);

  /// `accepted` and `actual` have one type, and differ.
  Outcome judge(size_t output, const Tensor &accepted, const Tensor &actual, const Leeway &leeway);

  /// Says so if the program's own rounding has cost it half its digits. Otherwise empty.
  std::string describeConditioning() const;

private:
  /// What two forms give in f64, where a change of order no longer shows.
  struct Twins {
    enum Kind : uint8_t { Unknown, Same, Different };
    Kind kind = Unknown;
    Outcome outcome; ///< If they are different.
  };

  struct Comparison;

  Yardstick &yardstickFor(double ulps);
  const std::optional<std::vector<Tensor>> &inF64(const Form &form);
  Twins compareInF64(size_t output, const Leeway &leeway);
  bool isOwnRounding(const Comparison &comparison, const Leeway &leeway);
  Outcome judgeOutside(const Comparison &comparison, const Leeway &leeway);
  Outcome judgeInside(const Comparison &comparison, const Leeway &leeway);

  Form program;
  std::vector<Tensor> inputs, outputs;
  std::function<InterpreterOptions()> options;
  /// In f64, or else the program's own outputs.
  std::vector<Tensor> truth;
  std::map<double, Yardstick> yardsticks;
  /// The program in f64, and the noise that is left there.
  mlir::OwningOpRef<mlir::ModuleOp> wide;
  std::optional<Yardstick> wideYardstick;
  /// By the fingerprints of the last two forms asked for, since a step starts from the one before.
  std::deque<std::pair<mlir::OperationFingerPrint, std::optional<std::vector<Tensor>>>> wideResults;
};

} // namespace lockstep
