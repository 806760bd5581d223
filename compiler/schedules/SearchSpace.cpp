#include "compiler/schedules/SearchSpace.h"

#include "compiler/groups/Convolution.h"
#include "compiler/schedules/Axes.h"
#include "compiler/schedules/Passes.h"
#include "semantics/ir/Layers.h"

using namespace mlir;

namespace lockstep::schedules {

Setting along(Setting setting, const Axis &axis, const Setting &alternative) {
  for (const Setting &other : axis)
    for (const std::string &key : llvm::make_first_range(other))
      setting.erase(key);
  setting.insert(alternative.begin(), alternative.end());
  return setting;
}

static bool areAlike(linalg::GenericOp first, linalg::GenericOp second) {
  return first.getIndexingMaps() == second.getIndexingMaps() &&
         llvm::equal(first->getOperands(), second->getOperands(), [](Value a, Value b) {
           auto isConstant = [](Value value) {
             return isa_and_present<arith::ConstantOp>(value.getDefiningOp());
           };
           return a.getType() == b.getType() && isConstant(a) == isConstant(b);
         });
}

static std::string describe(linalg::GenericOp op, size_t count) {
  std::string text = layerOf(op.getLoc()).str();
  if (text.empty())
    text = llvm::sys::path::filename(describeLocation(op.getLoc()));
  llvm::erase_if(text, [](unsigned char letter) { return letter < ' '; });
  return count == 1 ? text : llvm::formatv("{0}, and {1} like it", text, count - 1).str();
}

static bool suitsWinograd(linalg::GenericOp op) {
  std::optional<groups::Convolution> convolution = groups::Convolution::of(op);
  Type element = op.getRegionOutputArgs().front().getType();
  return convolution && (element.isF32() || element.isF64()) &&
         llvm::all_of(convolution->windows, [&](const groups::Convolution::Window &window) {
           return op.getStaticLoopRanges()[window.filter] == 3 && window.stride == 1 &&
                  window.dilation == 1;
         });
}

std::vector<Knob> knobsOf(ModuleOp form) {
  std::vector<Knob> knobs;
  DenseSet<Operation *> covered;
  for (linalg::GenericOp op : groups::outermostGenerics(form)) {
    if (op.getNumReductionLoops() == 0 || op.hasDynamicShape() || !op.hasPureTensorSemantics() ||
        covered.contains(op))
      continue;
    Knob knob{.loops = op.getStaticLoopRanges(), .suitsWinograd = suitsWinograd(op)};
    SmallVector<linalg::GenericOp> all = opsWithLoops(form, knob.loops);
    for (auto [position, other] : llvm::enumerate(all))
      if (areAlike(op, other) && covered.insert(other).second)
        knob.positions.push_back(static_cast<int64_t>(position));
    knob.description = describe(op, knob.positions.size());
    if (knob.positions.size() == all.size())
      knob.positions.clear();
    knobs.push_back(std::move(knob));
  }
  return knobs;
}

std::string labelOf(size_t knob) { return "knob" + std::to_string(knob); }

StringRef lastPlannerOf(StringRef target) {
  return isHardware(target) ? "lockstep-tile-generics"
         : target == "cuda" ? "lockstep-place-schedules"
                            : "lockstep-make-kernels";
}

std::vector<Axis> axesOf(const Knob &knob, StringRef label, ModuleOp form, StringRef target,
                         const CompileOptions &options) {
  if (target == "cuda")
    return gpuAxesOf(
        opsWithLoops(form, knob.loops)[knob.positions.empty() ? 0 : knob.positions.front()],
        knob.suitsWinograd && !options.winograd, options);
  // Passes may have made several ops of one, of which the largest counts.
  linalg::GenericOp largest;
  auto workOf = [](linalg::GenericOp op) { return llvm::product_of(op.getStaticLoopRanges()); };
  for (linalg::GenericOp op : groups::outermostGenerics(form))
    if (op.getNumReductionLoops() > 0 && layerOf(op.getLoc()) == label &&
        (!largest || workOf(op) > workOf(largest)))
      largest = op;
  if (!largest)
    return {};
  return isHardware(target)
             ? hardwareAxesOf(largest)
             : cpuAxesOf(largest, knob.suitsWinograd && !options.winograd, target, options);
}

std::string scriptOf(ArrayRef<Knob> knobs, ArrayRef<Setting> settings, StringRef target,
                     bool hasLabels) {
  std::string text = llvm::formatv(
      "module attributes {{transform.with_named_sequence, lockstep.format = {0}, lockstep.targets "
      "= [{1}]} {{\n"
      "  transform.named_sequence @__transform_main(%program: !transform.any_op "
      "{{transform.readonly}) {{\n",
      scheduleFormat, isHardware(target) ? R"("rtl", "hls")" : "\"" + target.str() + "\"");
  for (auto [number, knob, setting] : llvm::enumerate(knobs, settings)) {
    if (setting.empty() && !hasLabels)
      continue;
    text += "    // " + knob.description + "\n    transform.lockstep.schedule %program loops " +
            listOf(knob.loops);
    if (!knob.positions.empty())
      text += " at " + listOf(knob.positions);
    if (hasLabels)
      text += " label \"" + labelOf(number) + "\"";
    auto pairs =
        llvm::map_range(setting, [](const auto &pair) { return pair.first + " = " + pair.second; });
    text += "\n        with {" + llvm::join(pairs, ", ") + "} : !transform.any_op\n";
  }
  return text + "    transform.yield\n  }\n}\n";
}

} // namespace lockstep::schedules
