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
  else if (schedule->kind == Schedule::TensorCores && !cores.match(*group, contraction))
    obstacle = "tensor cores add products of f16, of bf16 or of signed bytes, and nothing else";
  else
    obstacle = Plan{*group, contraction, *schedule}.obstacle();
  if (obstacle.empty())
    return schedule;
  emitError(op.getLoc()) << "this op cannot take its '" << scheduleAttribute << "': " << obstacle;
  return std::nullopt;
}

/// The ops that were read through, and that nothing else uses.
static void eraseUnused(Block &block, DenseSet<Operation *> &pending) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
    if (!isOpTriviallyDead(&op))
      continue;
    pending.erase(&op);
    op.erase();
  }
}

LogicalResult buildKernels(ModuleOp module, Schedule::Kind kind, TensorCores &cores,
                           function_ref<void(const Plan &)> build) {
  SmallVector<linalg::GenericOp> movers;
  SmallVector<linalg::GenericOp> others;
  DenseSet<Operation *> pending;
  for (linalg::GenericOp op : outermostGenerics(module)) {
    std::optional<Schedule> schedule = Schedule::read(op->getAttr(scheduleAttribute));
    if (!op->hasAttr(scheduleAttribute) || (schedule && schedule->kind != kind))
      continue;
    (onlyMoves(op) ? movers : others).push_back(op);
    pending.insert(op);
  }
  if (pending.empty())
    return success();
  Block &block = *(*pending.begin())->getBlock();
  for (linalg::GenericOp op : llvm::concat<linalg::GenericOp>(others, llvm::reverse(movers))) {
    if (pending.contains(op) && onlyMoves(op))
      eraseUnused(block, pending);
    if (!pending.erase(op))
      continue;
    std::optional<Group> group = Group::of(op);
    std::optional<Schedule> schedule = scheduleOrDiagnose(op, group, cores);
    if (!schedule)
      return failure();
    for (const Group::Stage &stage : group->epilogue)
      pending.erase(stage.op);
    build({*group, Contraction::of(*group), *schedule});
  }
  eraseUnused(block, pending);
  return success();
}

} // namespace lockstep::cuda
