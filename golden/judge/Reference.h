// The source program's results on several sets of inputs: what everything else is held to.
#pragma once

#include "golden/cases/Case.h"
#include "golden/cases/Inputs.h"
#include "golden/judge/RoundingJudge.h"

namespace lockstep {

inline constexpr llvm::StringLiteral givenName = "given";

struct InputSet {
  std::string name; ///< `given`, or the distribution that it was drawn from.
  std::vector<Tensor> inputs, outputs;
  double seconds = 0; ///< What interpreting the source took.
  int64_t steps = 0;

  /// Whether a run takes so many steps that each further one has to be weighed.
  bool isBig() const { return steps >= int64_t(1) << 28; }
};

/// A program's outputs on each input set.
using Results = std::vector<std::vector<Tensor>>;

/// With `--overflows`, interprets the source once more and lists them in the report.
void findOverflows(const Case &source, llvm::ArrayRef<Tensor> inputs, Report &report);

class Reference {
public:
  explicit Reference(const Case &source) : source(source), program{*source.module} {}

  /// Runs the source on the given inputs, if all are given, and on `generated` usable sets. Fails
  /// as the source does on the given inputs, or on the first generated ones if none is usable.
  llvm::Error establish(int64_t generated, std::vector<std::string> &notes);

  /// The same with as many sets as `--sets` asks for, or three in all.
  llvm::Error establish(std::vector<std::string> &notes);

  /// In place of `establish`: runs the source on these sets' inputs.
  llvm::Error adopt(std::vector<InputSet> sets);

  /// Adds more generated sets where the source takes few steps, since they then cost little.
  void addSetsIfSmall();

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

  bool isJudged(size_t set, const Leeway &leeway) const;
  /// As `RoundingJudge` gives them. None where an output has to be exact.
  llvm::Expected<std::vector<Tensor>> boundsOf(size_t set, size_t output, const Leeway &leeway);

  /// What the first set shows of the source itself: ill-conditioning, and overflows if asked for.
  void describeSource(Report &report);

private:
  llvm::Expected<InputSet> runSource(llvm::StringRef name, std::vector<Tensor> inputs,
                                     InterpreterOptions options) const;
  llvm::Error addGenerated(std::vector<std::optional<Tensor>> given, int64_t count,
                           std::vector<std::string> &notes);
  RoundingJudge &roundingOn(size_t set);

  const Case &source;
  Form program; ///< The source, until a restart.
  std::optional<InputGenerator> generator;
  std::vector<InputSet> inputSets;
  std::map<size_t, RoundingJudge> judges;
};

} // namespace lockstep
