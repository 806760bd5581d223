#include "compiler/hardware/Levels.h"
#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/StreamPasses.h"
#include "compiler/hardware/resources/Usage.h"
#include "semantics/ir/dataflow/Clock.h"
#include "semantics/ir/dataflow/Parts.h"
#include "semantics/ir/dataflow/Schedule.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

#define GEN_PASS_DEF_CHECKFIT
#include "compiler/hardware/StreamPasses.h.inc"

static LogicalResult checkResources(Operation *design, const Resources &needed, int64_t charged,
                                    const Board &board, int64_t dspBudget) {
  Resources onDies;
  for (const Resources &die : board.dies)
    onDies += die;
  SmallVector<std::string> shortages;
  auto require = [&](int64_t amount, StringRef plural, const std::string &limit, int64_t most) {
    if (amount > most)
      shortages.push_back(llvm::formatv("{0} {1}, and {2} {3}: {4} short", amount, plural, limit,
                                        most, amount - most));
  };
  if (dspBudget >= 0)
    require(charged, "DSPs", "the budget is", dspBudget);
  for (const ResourceKind &kind : resourceKinds)
    require(needed.*kind.amount, kind.plural, "board '" + board.name + "' has",
            std::min(board.resources.*kind.amount, onDies.*kind.amount));
  if (shortages.empty())
    return success();
  return emitError(design->getLoc()) << "the design needs " << llvm::join(shortages, "; it needs ")
                                     << "; choose another --dsp or a larger --board";
}

static LogicalResult checkTimeout(KernelOp kernel, const Board &board) {
  auto timeout = kernel->getAttrOfType<IntegerAttr>(timeoutAttribute);
  if (!timeout)
    return success();
  Clock clock(kernel);
  // A deadlock is for the estimate and the interpreter to report.
  if (clock.run() != Clock::Outcome::Finished)
    return success();
  int64_t needed = llvm::divideCeilSigned(clock.cycles(), 1000 * board.clockMhz);
  if (needed <= timeout.getValue().getSExtValue())
    return success();
  return emitError(kernel.getLoc())
         << "this kernel takes " << clock.cycles() << " cycles, and the host waits "
         << timeout.getValue().getSExtValue() << " ms for it; at " << board.clockMhz
         << " MHz it needs a time-out of " << needed << " ms";
}

namespace {

struct CheckFit : impl::CheckFitBase<CheckFit> {
  using CheckFitBase::CheckFitBase;

  void runOnOperation() override {
    Rates rates = vendorRates ? Rates::Vendor : Rates::Cells;
    FailureOr<Board> chosen = loadBoard(board, getOperation());
    ModuleOp module = getOperation();
    if (failed(chosen) || failed(requireSchedule(module)))
      return signalPassFailure();
    auto needs = [&](KernelOp kernel) { return Usage::of(kernel, *chosen, rates).total; };
    auto charge = [](KernelOp kernel) { return Resources{.dsp = chargedDsp(kernel)}; };
    for (KernelOp kernel : collect<KernelOp>(module))
      if (failed(checkResources(kernel, needs(kernel), charge(kernel).dsp, *chosen, dsp)) ||
          failed(checkTimeout(kernel, *chosen)))
        return signalPassFailure();
    for (Operation &entry : module.getOps())
      if (isSequence(&entry) &&
          failed(checkResources(&entry, resourcesOnChip(module, needs),
                                resourcesOnChip(module, charge).dsp, *chosen, dsp)))
        return signalPassFailure();
  }
};

} // namespace
} // namespace lockstep::hardware
