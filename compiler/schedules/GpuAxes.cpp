#include "compiler/cuda/schedules/CostModel.h"
#include "compiler/cuda/schedules/TensorCores.h"
#include "compiler/schedules/Axes.h"

using namespace mlir;

namespace lockstep::schedules {

static Setting settingOf(const cuda::Schedule &schedule, MLIRContext *context) {
  Setting setting;
  for (NamedAttribute field : schedule.toAttribute(context)) {
    llvm::raw_string_ostream os(setting[field.getName().str()]);
    field.getValue().print(os, /*elideType=*/true);
  }
  return setting;
}

std::vector<Axis> gpuAxesOf(linalg::GenericOp op, bool choosesAlgorithm,
                            const CompileOptions &options) {
  constexpr size_t mostSchedules = 24;
  auto arch = llvm::expectedToOptional(cuda::Arch::find(options.arch));
  std::optional<groups::Group> group = groups::Group::of(op);
  if (!arch || !group)
    return {};
  bool hasCores = cuda::TensorCores().match(*group, cuda::Contraction::of(*group)) != nullptr;
  Axis axis;
  if (choosesAlgorithm)
    axis.push_back({{"winograd", "4"}});
  for (const cuda::Choice &choice : cuda::rankSchedules(
           *group, *arch, hasCores ? cuda::Schedule::TensorCores : cuda::Schedule::Tiles,
           /*isWide=*/true))
    if (axis.size() < mostSchedules)
      axis.push_back(settingOf(choice.schedule, op.getContext()));
  return {axis};
}

} // namespace lockstep::schedules
