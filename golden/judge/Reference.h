// The source program's results on several sets of inputs: what everything else is held to.
#pragma once

#include "golden/cases/Case.h"
#include "golden/report/Report.h"
#include "golden/rounding/Bound.h"

namespace lockstep {

struct InputSet {
  std::string name; ///< `given`, or the distribution that it was drawn from.
  std::vector<Tensor> inputs, outputs;
  double seconds = 0; ///< What interpreting the source took.
};

/// A program's outputs on each input set.
using Results = std::vector<std::vector<Tensor>>;

/// How a result may differ from the one that it is compared with.
enum class Leeway : uint8_t {
  None,     ///< Not at all, NaN payloads aside.
  Rounding, ///< By the source's rounding bound.
  Stored,   ///< Likewise, but it is the expected tensor, read from a file, that is in doubt.
};

class Reference {
public:
  explicit Reference(const Case &source) : source(source) {}

  /// Runs the source on the given inputs, if all are given, and on `generated` usable sets. Fails
  /// as the source does on the given inputs, or on the first generated ones if none is usable.
  llvm::Error establish(int64_t generated, std::vector<std::string> &notes);

  llvm::ArrayRef<InputSet> sets() const { return inputSets; }
  Results results() const;

  /// Compares one output on one set with what it should be. The bound is derived on first need.
  Outcome judge(size_t set, size_t output, const Tensor &accepted, const Tensor &actual,
                Leeway leeway);
  /// The same for every output on every set.
  Outcome judge(const Results &accepted, const Results &actual, Leeway leeway);

private:
  struct Bounds {
    std::vector<OutputBound> outputs;
    std::string obstacle; ///< Why there are none, if there are none.
  };

  llvm::Expected<InputSet> runSource(llvm::StringRef name, std::vector<Tensor> inputs,
                                     const Deadline &deadline) const;
  llvm::Error addGenerated(std::vector<std::optional<Tensor>> given, int64_t count,
                           std::vector<std::string> &notes);
  const Bounds &boundsOn(size_t set);

  const Case &source;
  std::vector<InputSet> inputSets;
  std::map<size_t, Bounds> bounds;
};

} // namespace lockstep
