#include "golden/judge/Stoppage.h"

#include "golden/judge/StepCheck.h"

namespace lockstep {

std::optional<BlameKind> faultOf(const Lowering &lowering) {
  switch (lowering.failure ? lowering.failure->kind : ProblemKind::Unsupported) {
  case ProblemKind::InvalidIr:
    return BlameKind::InvalidIr;
  case ProblemKind::Crash:
    return BlameKind::Crash;
  case ProblemKind::Limit:
    return BlameKind::Hang;
  default:
    return std::nullopt;
  }
}

void blameFailure(Report &report, BlameKind kind, PathReport &path, Evidence evidence) {
  size_t step = evidence.lowering->forms.size();
  path.outcome = Outcome::of(*evidence.lowering->failure);
  path.outcome.status = Status::Disagree;
  path.steps.push_back({evidence.lowering->steps[step].pass, path.outcome});
  evidence.suspects = step;
  fileBlame(report, kind, path, "", evidence);
}

llvm::Error describeRefusal(const Lowering &lowering) {
  Problem problem = *lowering.failure;
  size_t step = lowering.forms.size();
  if (problem.kind == ProblemKind::Unsupported) {
    bool saysWhy =
        !problem.message.empty() && problem.message != "'" + lowering.steps[step].pass + "' failed";
    problem.message = listSteps(lowering, step) + " refused the program, which is no miscompile" +
                      (saysWhy ? ": " + problem.message : ", and did not say why");
  }
  return llvm::make_error<Problem>(problem);
}

} // namespace lockstep
