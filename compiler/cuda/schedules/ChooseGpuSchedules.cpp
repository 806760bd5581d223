#include "compiler/cuda/Passes.h"
#include "compiler/cuda/schedules/CostModel.h"
#include "compiler/cuda/schedules/Peers.h"
#include "compiler/cuda/schedules/Scheduled.h"

using namespace mlir;

namespace lockstep::cuda {

#define GEN_PASS_DEF_CHOOSEGPUSCHEDULES
#include "compiler/cuda/Passes.h.inc"

namespace {

struct ChooseGpuSchedules : impl::ChooseGpuSchedulesBase<ChooseGpuSchedules> {
  using Base::Base;

  void runOnOperation() override {
    std::optional<Arch> gpu = archOrDiagnose(getOperation(), arch);
    if (!gpu)
      return signalPassFailure();
    TensorCores cores;
    for (linalg::GenericOp op : outermostGenerics(getOperation())) {
      std::optional<Group> group = Group::of(op);
      if (op->hasAttr(scheduleAttribute) && !scheduleOrDiagnose(op, group, cores))
        return signalPassFailure();
      if (!group)
        continue;
      if (Attribute peer = op->hasAttr(peerAttribute) ? nullptr : peerOf(*group))
        op->setAttr(peerAttribute, peer);
      if (op->hasAttr(scheduleAttribute))
        continue;
      bool hasCores = cores.match(*group, Contraction::of(*group)) != nullptr;
      Choice best =
          chooseSchedule(*group, *gpu, hasCores ? Schedule::TensorCores : Schedule::Tiles);
      op->setAttr(scheduleAttribute, best.schedule.toAttribute(&getContext()));
    }
  }
};

} // namespace

} // namespace lockstep::cuda
