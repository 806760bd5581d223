#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/StreamPasses.h"
#include "semantics/ir/dataflow/Channels.h"
#include "semantics/ir/dataflow/Schedule.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

#define GEN_PASS_DEF_CHECKFIT
#include "compiler/hardware/StreamPasses.h.inc"

static int64_t storedBits(Operation *op) {
  return TypeSwitch<Operation *, int64_t>(op)
      .Case([](StreamOp fifo) {
        return fifo.getType().getDepth() * tokenBits(fifo.getType().getTokenType());
      })
      .Case([](BufferOp buffer) { return 2 * tokenBits(buffer.getType()); })
      .Case([](memref::GetGlobalOp table) { return tokenBits(table.getType()); })
      .Default(int64_t{0});
}

static LogicalResult checkFit(KernelOp kernel, const Board &board, int64_t budget) {
  if (int64_t dsp = chargedDsp(kernel); dsp > budget)
    return kernel.emitError() << "the design needs " << dsp << " DSPs, and the budget is "
                              << budget;
  int64_t bits = 0;
  kernel.walk([&](Operation *op) { bits += storedBits(op); });
  constexpr int64_t kibibyte = int64_t{8} * 1024;
  if (bits > board.onChipBits())
    return kernel.emitError() << "the design needs " << llvm::divideCeilSigned(bits, kibibyte)
                              << " KiB of on-chip memory, and board '" << board.name << "' has "
                              << board.onChipBits() / kibibyte << " KiB; choose a larger --board";
  return success();
}

namespace {

struct CheckFit : impl::CheckFitBase<CheckFit> {
  using CheckFitBase::CheckFitBase;

  void runOnOperation() override {
    FailureOr<Board> chosen = loadBoard(board, getOperation());
    if (failed(chosen) || failed(forEach<KernelOp>(getOperation(), [&](KernelOp kernel) {
          int64_t most = chosen->resources.dsp;
          return checkFit(kernel, *chosen, dsp < 0 ? most : std::min<int64_t>(dsp, most));
        })))
      signalPassFailure();
  }
};

} // namespace
} // namespace lockstep::hardware
