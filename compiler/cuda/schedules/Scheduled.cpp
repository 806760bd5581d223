#include "compiler/cuda/schedules/Scheduled.h"

#include "compiler/cuda/Passes.h"

using namespace mlir;

namespace lockstep::cuda {

std::optional<Arch> archOrDiagnose(ModuleOp module, StringRef name) {
  llvm::Expected<Arch> arch = Arch::find(name);
  if (arch)
    return *arch;
  emitError(module.getLoc(), takeProblem(arch.takeError()).message);
  return std::nullopt;
}

std::optional<Schedule> scheduleOrDiagnose(linalg::GenericOp op, const std::optional<Group> &group,
                                           TensorCores &cores) {
  std::optional<Schedule> schedule = Schedule::read(op->getAttr(scheduleAttribute));
  std::optional<Contraction> contraction = group ? Contraction::of(*group) : std::nullopt;
  std::string obstacle;
  if (!schedule)
    obstacle =
        R"(it must be {kind = "threads", lanes = L}, {kind = "reduction", lanes = L, group = )"
        R"(G}, or {kind = "tiles" or "tensor-cores", tile = [M, N, K], part = [M, N]})";
  else if (!group)
    obstacle = "the op's points depend on each other, or its shapes are not static";
  else if (schedule->kind == Schedule::TensorCores && contraction &&
           !cores.match(*group, contraction))
    obstacle = "tensor cores add products of f16, of bf16 or of signed bytes, and nothing else";
  else
    obstacle = Plan{*group, contraction, *schedule}.obstacle();
  if (obstacle.empty())
    return schedule;
  emitError(op.getLoc()) << "this op cannot take its '" << scheduleAttribute << "': " << obstacle;
  return std::nullopt;
}

LogicalResult buildKernels(ModuleOp module, Schedule::Kind kind, TensorCores &cores,
                           function_ref<void(const Plan &)> build) {
  auto ops = llvm::filter_to_vector(outermostGenerics(module), [&](linalg::GenericOp op) {
    std::optional<Schedule> schedule = Schedule::read(op->getAttr(scheduleAttribute));
    return op->hasAttr(scheduleAttribute) && (!schedule || schedule->kind == kind);
  });
  return buildInTurn(ops, [&](linalg::GenericOp op) -> TakenOps {
    std::optional<Group> group = Group::of(op);
    std::optional<Schedule> schedule = scheduleOrDiagnose(op, group, cores);
    if (!schedule)
      return failure();
    build({*group, Contraction::of(*group), *schedule});
    return group->epilogueOps();
  });
}

} // namespace lockstep::cuda
