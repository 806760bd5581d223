#include "golden/report/Report.h"

#include <array>

namespace lockstep {

llvm::StringRef nameOf(Status status) {
  static constexpr std::array names = {"unchanged",    "skipped",   "unavailable", "agree",
                                       "inconclusive", "assertion", "race",        "undefined",
                                       "deadlock",     "disagree",  "error"};
  return names.at(static_cast<size_t>(status));
}

llvm::StringRef nameOf(BlameKind kind) {
  static constexpr std::array names = {"wrong-result", "invalid-ir", "crash",          "hang",
                                       "undefined",    "backend",    "expected-output"};
  return names.at(static_cast<size_t>(kind));
}

llvm::StringRef nameOf(RunMode mode) {
  static constexpr std::array names = {"interpreted", "native", "emulated", "simulated", "device"};
  return names.at(static_cast<size_t>(mode));
}

bool isFinding(Status status) { return status > Status::Inconclusive && status != Status::Error; }

static Status statusOf(ProblemKind kind) {
  switch (kind) {
  case ProblemKind::Unsupported:
  case ProblemKind::Limit:
    return Status::Skipped;
  case ProblemKind::Unavailable:
    return Status::Unavailable;
  case ProblemKind::Undefined:
    return Status::Undefined;
  case ProblemKind::Assertion:
    return Status::Assertion;
  case ProblemKind::Deadlock:
    return Status::Deadlock;
  case ProblemKind::Race:
    return Status::Race;
  case ProblemKind::InvalidIr:
  case ProblemKind::Crash:
    return Status::Disagree;
  case ProblemKind::BadInput:
  case ProblemKind::Internal:
    break;
  }
  return Status::Error;
}

Outcome Outcome::of(const Problem &problem) {
  return {.status = statusOf(problem.kind),
          .exact = false,
          .reason = static_cast<const llvm::ErrorInfoBase &>(problem).message(),
          .location = problem.location,
          .op = problem.op,
          .layer = problem.layer};
}

void Outcome::merge(const Outcome &other) {
  bool bothExact = exact && other.exact;
  if (other.status > status || (other.status == status && reason.empty()))
    *this = other;
  exact = bothExact;
}

void Report::conclude(Status status, llvm::StringRef why) {
  if (status < Status::Agree || (verdict && *verdict >= status))
    return;
  verdict = status;
  reason = status == Status::Agree ? "" : why;
  if (status != Status::Agree)
    exitCode = std::max(exitCode, ExitCode::Finding);
}

void Report::fail(const Problem &problem) {
  Outcome outcome = Outcome::of(problem);
  errors.push_back(outcome.reason);
  problems.push_back(problem);
  switch (problem.kind) {
  case ProblemKind::BadInput:
  case ProblemKind::Unsupported:
    exitCode = std::max(exitCode, ExitCode::BadInput);
    break;
  case ProblemKind::Unavailable:
    exitCode = std::max(exitCode, ExitCode::Unavailable);
    break;
  case ProblemKind::Internal:
  case ProblemKind::InvalidIr:
  case ProblemKind::Crash:
    exitCode = ExitCode::Fault;
    break;
  default:
    conclude(std::max(outcome.status, Status::Inconclusive), outcome.reason);
    return;
  }
  conclude(Status::Error, outcome.reason);
}

bool Report::isExact() const {
  return llvm::all_of(paths, [](const PathReport &path) {
    // A path whose last stage was skipped has still compared the others.
    Status status = path.outcome.status;
    return path.outcome.exact ||
           (status != Status::Agree && (status != Status::Skipped || !path.ran));
  });
}

} // namespace lockstep
