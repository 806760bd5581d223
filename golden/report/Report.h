// What a command found. docs/commands.md gives its JSON form.
#pragma once

#include "compiler/intrinsics/Uses.h"
#include "golden/report/Difference.h"
#include "semantics/interp/Interpreter.h"
#include "semantics/ir/dataflow/Timing.h"
#include "sim/Runner.h"

#include "llvm/Support/JSON.h"

namespace lockstep {

/// From `Agree` on these are verdicts, each outranking those before it.
enum class Status : uint8_t {
  Unchanged,
  Skipped,
  Unavailable,
  Agree,
  Inconclusive,
  Assertion,
  Race,
  Undefined,
  Deadlock,
  Disagree,
  Error,
};

enum class ExitCode : uint8_t { Done, Finding, BadInput, Unavailable, Fault };

enum class BlameKind : uint8_t {
  WrongResult,
  InvalidIr,
  Crash,
  Hang,
  Undefined,
  Backend,
  ExpectedOutput
};

llvm::StringRef nameOf(Status status);
llvm::StringRef nameOf(BlameKind kind);
llvm::StringRef nameOf(RunMode mode);

/// Whether something is known to be wrong with a program or its compilation.
bool isFinding(Status status);

/// The result of one comparison, or of several taken together.
struct Outcome {
  Status status = Status::Agree;
  bool exact = true;
  bool isLoose = false; ///< Inconclusive only because the source rounds so much on these inputs.
  std::string reason;
  std::string location, op, layer;
  std::optional<Difference> difference;
  std::optional<size_t> inputSet; ///< The set that showed it.
  /// Where `op` is the first op that differs, how its own value does.
  std::optional<Difference> opDifference;

  /// What a failure to run a program says about it.
  static Outcome of(const Problem &problem);
  /// Keeps the graver of the two. The result is exact if both are.
  void merge(const Outcome &other);
};

struct Blame {
  BlameKind kind = BlameKind::WrongResult;
  Outcome outcome;
  std::string path, pass;
  std::optional<size_t> step; ///< The pass's position in its path's steps, from 0.
  std::string inputs;         ///< The name of the input set.
  std::string reproducer;
  std::string reproducerFlags; ///< What checking it needs, quoted for a shell.
  /// Steps and their passes, in place of `pass`, where the IR between them could not be
  /// interpreted.
  std::vector<std::pair<size_t, std::string>> candidates;
  std::string intrinsic; ///< The one whose implementation is not its meaning.
};

struct IntrinsicReport : intrinsics::Use {
  std::string path;
  std::string implementation; ///< What does the work, such as an LLVM intrinsic's name.
  int64_t samples = 0;        ///< On how many the implementation was run against its meaning.
};

struct StepReport {
  std::string pass;
  Outcome outcome;
};

/// The name under which the steps of `--pipeline` are reported.
inline constexpr llvm::StringLiteral pipelinePath = "pipeline";
inline constexpr llvm::StringLiteral interpreterPath = "interp";

struct PathReport {
  std::string name;
  Outcome outcome;
  std::vector<StepReport> steps;
  std::optional<RunMode> ran;
  std::optional<double> seconds;
  std::optional<int64_t> cycles;
  int64_t hostOps = 0;
};

struct Report {
  std::string program;
  std::optional<Status> verdict; ///< Only `check` gives one when all went well.
  std::string reason;
  ExitCode exitCode = ExitCode::Done;
  std::vector<std::string> errors; ///< Each with its place and cause.
  std::vector<Problem> problems;   ///< Those that `fail` recorded.
  std::vector<std::string> inputSets, notes;
  std::vector<PathReport> paths;
  bool hasExpectedOutputs = false;
  bool illConditioned = false; ///< A note says where.
  std::optional<Blame> blame;
  std::optional<dataflow::Estimate> estimate;
  std::optional<std::vector<Overflow>> overflows; ///< Of the source, if asked for.
  std::vector<std::string> outputs;               ///< A line on each output of a run.
  llvm::json::Object ownFields;                   ///< What only this command adds to the JSON.
  std::string appendix;                           ///< What it adds to the text, after an estimate.
  std::vector<IntrinsicReport> intrinsics;
  std::vector<std::string> warnings;
  std::optional<std::vector<KernelCounts>> gpuCounts; ///< If asked for.
  llvm::json::Object drawings;                        ///< What only the HTML report shows.

  /// Raises the verdict and the exit code to what `status` calls for.
  void conclude(Status status, llvm::StringRef why);
  /// Records a problem that ended the command, or a path that it was asked for.
  void fail(const Problem &problem);
  /// Whether every comparison was exact.
  bool isExact() const;
};

llvm::json::Value toJson(const Problem &problem);
llvm::json::Value toJson(const Report &report);

/// Aligns every column but the last, which may be long.
void printTable(llvm::ArrayRef<std::vector<std::string>> rows, llvm::raw_ostream &os);

/// Everything but `errors`, for a person.
void printReport(const Report &report, llvm::raw_ostream &os);

} // namespace lockstep
