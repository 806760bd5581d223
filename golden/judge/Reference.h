// The source program's results on several sets of inputs: what everything else is held to.
#pragma once

#include "golden/Form.h"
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
struct Leeway {
  enum Kind : uint8_t {
    None,     ///< Not at all, NaN payloads aside.
    Rounding, ///< By what rounding in the source can explain.
    Stored,   ///< Likewise, but it is the expected tensor, read from a file, that is in doubt.
  };

  Kind kind = None;
  /// The most error that a pass so far has stated for its math functions.
  double ulps = 0;
  /// The programs that gave the two results, where they can be interpreted. They sharpen the test.
  std::optional<Form> before, after;

  Leeway(Kind kind = None) : kind(kind) {}
};

class Reference {
public:
  explicit Reference(const Case &source) : source(source), program{*source.module} {}

  /// Runs the source on the given inputs, if all are given, and on `generated` usable sets. Fails
  /// as the source does on the given inputs, or on the first generated ones if none is usable.
  llvm::Error establish(int64_t generated, std::vector<std::string> &notes);

  /// Makes `form` the reference, with these results: it is a new program, such as a quantized one.
  /// Gives a line on how far they have drifted.
  std::string restart(Form form, const Results &results);

  llvm::ArrayRef<InputSet> sets() const { return inputSets; }
  Results results() const;

  /// Compares one output on one set with what it should be. The bound is derived on first need.
  Outcome judge(size_t set, size_t output, const Tensor &accepted, const Tensor &actual,
                const Leeway &leeway);
  /// The same for every output on every set.
  Outcome judge(const Results &accepted, const Results &actual, const Leeway &leeway);

  /// What the first set shows of the source itself: ill-conditioning, and overflows if asked for.
  void describeSource(Report &report);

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
  Form program; ///< The source, until a restart.
  std::vector<InputSet> inputSets;
  std::map<size_t, Bounds> bounds;
};

} // namespace lockstep
