#include "compiler/cpu/kernels/Schedule.h"
#include "compiler/cuda/Passes.h"
#include "compiler/hardware/PassSupport.h"
#include "compiler/intrinsics/Records.h"
#include "compiler/schedules/Axes.h"
#include "compiler/schedules/Passes.h"

#include <set>

using namespace mlir;

namespace lockstep::schedules {

#define GEN_PASS_DEF_PLACESCHEDULES
#include "compiler/schedules/Passes.h.inc"

SmallVector<linalg::GenericOp> opsWithLoops(ModuleOp module, ArrayRef<int64_t> loops) {
  return llvm::filter_to_vector(groups::outermostGenerics(module), [&](linalg::GenericOp op) {
    return op.getNumReductionLoops() > 0 && ArrayRef<int64_t>(op.getStaticLoopRanges()) == loops;
  });
}

static std::string listLoops(ModuleOp module) {
  SetVector<std::string, std::vector<std::string>, std::set<std::string>> all;
  for (linalg::GenericOp op : groups::outermostGenerics(module))
    if (op.getNumReductionLoops() > 0)
      all.insert(listOf(op.getStaticLoopRanges()));
  return all.empty() ? "of none" : llvm::join(all, ", ");
}

/// Gives what is wrong, if anything.
static std::string giveToHardware(linalg::GenericOp op, DictionaryAttr choices) {
  for (NamedAttribute choice : choices) {
    std::string name = "lockstep." + choice.getName().str();
    auto list = dyn_cast<ArrayAttr>(choice.getValue());
    if (!llvm::is_contained({hardware::unrollAttribute, hardware::tileAttribute,
                             hardware::orderAttribute, hardware::interleaveAttribute},
                            name) ||
        !list || !llvm::all_of(list, llvm::IsaPred<IntegerAttr>))
      return "hardware takes unroll, tile, order and interleave, each with a list of numbers";
    op->setAttr(name, Builder(op).getDenseI64ArrayAttr(llvm::map_to_vector(
                          list.getAsValueRange<IntegerAttr>(), [](const APInt &number) {
                            return static_cast<int64_t>(number.getLimitedValue(INT64_MAX));
                          })));
  }
  return {};
}

/// The op and its epilogue then count as a layer of that name.
static void putLabel(linalg::GenericOp op, StringAttr label) {
  std::optional<groups::Group> group = groups::Group::of(op);
  SmallVector<Operation *> ops = group ? group->epilogueOps() : SmallVector<Operation *>();
  ops.push_back(op);
  for (Operation *each : ops) {
    auto position = each->getLoc()->findInstanceOf<FileLineColLoc>();
    each->setLoc(position ? NameLoc::get(label, position) : NameLoc::get(label));
  }
}

namespace {

struct PlaceSchedules : impl::PlaceSchedulesBase<PlaceSchedules> {
  using Base::Base;

  std::string give(linalg::GenericOp op, DictionaryAttr choices) {
    if (choices.empty())
      return {};
    if (isHardware(target))
      return giveToHardware(op, choices);
    if (target != "cuda")
      op->setAttr(cpu::scheduleAttribute, choices);
    else if (choices.size() == 1 && choices.get("winograd") == Builder(op).getI64IntegerAttr(4))
      op->setAttr(cuda::winogradAttribute, UnitAttr::get(op.getContext()));
    else
      op->setAttr(cuda::scheduleAttribute, choices);
    return target == "cuda" ? "" : cpu::objectionToWishes(choices);
  }

  std::string place(DictionaryAttr record) {
    auto loops = record.getAs<DenseI64ArrayAttr>("loops");
    auto choices = record.getAs<DictionaryAttr>("choices");
    if (!loops || !choices)
      return "this choice is incomplete";
    SmallVector<linalg::GenericOp> ops = opsWithLoops(getOperation(), loops);
    auto given = record.getAs<DenseI64ArrayAttr>("positions");
    auto positions =
        given ? llvm::to_vector(given.asArrayRef()) : llvm::to_vector(llvm::seq(std::ssize(ops)));
    if (ops.empty() ||
        llvm::any_of(positions, [&](int64_t at) { return at < 0 || at >= std::ssize(ops); }))
      return llvm::formatv(
          "on {0} the program has {1} reductions with the loops [{2}], and 'at' counts "
          "them from 0; its reductions have the loops {3}",
          target.getValue(), ops.size(), llvm::iterator_range(loops.asArrayRef()),
          listLoops(getOperation()));
    for (int64_t at : positions) {
      if (auto label = record.getAs<StringAttr>("label"))
        putLabel(ops[at], label);
      if (std::string objection = give(ops[at], choices); !objection.empty())
        return objection;
    }
    return {};
  }

  void runOnOperation() override {
    for (auto record : intrinsics::recordsOf<DictionaryAttr>(getOperation(), choicesAttribute)) {
      if (std::string objection = place(record); !objection.empty()) {
        auto where = record.getAs<StringAttr>("place");
        emitError(UnknownLoc::get(&getContext())) << (where ? where.str() + ": " : "") << objection;
        return signalPassFailure();
      }
    }
    getOperation()->removeAttr(choicesAttribute);
  }
};

} // namespace

} // namespace lockstep::schedules
