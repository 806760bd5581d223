#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/TensorPasses.h"
#include "compiler/hardware/itensors/Runs.h"
#include "compiler/hardware/itensors/Tasks.h"
#include "compiler/hardware/linalg/Generics.h"
#include "semantics/ir/Tensor.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

#define GEN_PASS_DEF_FUSEKERNELS
#include "compiler/hardware/TensorPasses.h.inc"

static ITensorType typeOf(Value itensor) { return cast<ITensorType>(itensor.getType()); }

static RankedTensorType tensorTypeOf(Value tensor) {
  return cast<RankedTensorType>(tensor.getType());
}

/// Row-major runs of `length`, or single elements if the tensor has no such run.
static TileOrder runs(RankedTensorType type, int64_t length) {
  auto tile = runTile(type.getShape(), length).value_or(SmallVector<int64_t>(type.getRank(), 1));
  return TileOrder::covering(type.getShape(), tile, type.getContext());
}

static bool isRowMajor(const TileOrder &order, RankedTensorType type) {
  return isRun(order.tile, type.getShape()) &&
         order.matches(TileOrder::covering(type.getShape(), order.tile, type.getContext()));
}

/// A run that both sides of a reshape have. It is as long as the shorter of the tiles around it if
/// it can be, so that it slows neither, and needs no converter on one side if it can.
static int64_t commonRun(RankedTensorType before, const TileOrder &made, RankedTensorType after,
                         const TileOrder &wanted) {
  auto isCommon = [&](int64_t length) {
    return runTile(before.getShape(), length) && runTile(after.getShape(), length);
  };
  int64_t madeLength = computeProduct(made.tile);
  int64_t wantedLength = computeProduct(wanted.tile);
  if (isRowMajor(made, before) && isCommon(madeLength))
    return madeLength;
  if (isRowMajor(wanted, after) && isCommon(wantedLength))
    return wantedLength;
  int64_t longest = std::min(maxBanks, maxTokenBits / elementBits(before.getElementType()));
  int64_t run = 1;
  for (int64_t length = 2; length <= longest && run < std::min(madeLength, wantedLength); ++length)
    run = isCommon(length) ? length : run;
  return run;
}

namespace {

class Fusion {
public:
  Fusion(func::FuncOp function, const Board &board)
      : function(function), board(board), builder(function.getLoc(), function.getContext()) {}

  void run() {
    SmallVector<KernelOp> kernels(function.getOps<KernelOp>());
    Operation *exit = function.front().getTerminator();
    builder.setInsertionPoint(exit);
    fused = KernelOp::create(builder, exit->getOperandTypes(), ValueRange());
    builder.createBlock(&fused.getRegion());
    for (KernelOp kernel : kernels)
      absorb(kernel);
    Values results;
    for (Value result : exit->getOperands())
      results.push_back(prepareForMemory(result));
    YieldOp::create(builder, results);
    exit->setOperands(fused.getResults());
    for (Operation &op : llvm::make_early_inc_range(llvm::reverse(function.front())))
      if (&op != exit && &op != fused)
        op.erase();
  }

private:
  void absorb(KernelOp kernel) {
    builder.setLoc(kernel.getLoc());
    IRMapping copies;
    for (auto [tensor, argument] : llvm::zip(kernel.getInputs(), kernel.getBody()->getArguments()))
      copies.map(argument, supply(tensor, typeOf(argument)));
    for (Operation &op : kernel.getBody()->without_terminator())
      builder.clone(op, copies);
    for (auto [tensor, itensor] :
         llvm::zip(kernel.getResults(), kernel.getBody()->getTerminator()->getOperands()))
      streams[tensor] = copies.lookup(itensor);
  }

  Value readMemory(Value argument, ITensorType type) {
    fused.getInputsMutable().append(argument);
    return fused.getBody()->addArgument(type, argument.getLoc());
  }

  Value convert(Value itensor, ITensorType type) {
    if (TileOrder::of(typeOf(itensor)).matches(TileOrder::of(type)))
      return castTo(builder, itensor, type);
    return ITensorConverterOp::create(builder, type, itensor, TypedAttr(), DenseI64ArrayAttr());
  }

  /// The tiles of `tensor` that a task asks for.
  Value supply(Value tensor, ITensorType wanted) {
    TileOrder order = TileOrder::of(wanted);
    if (auto pad = tensor.getDefiningOp<tensor::PadOp>())
      return ITensorConverterOp::create(builder, wanted, streamOf(pad.getSource(), order),
                                        constantPadding(pad), pad.getStaticLowAttr());
    if (isa<BlockArgument>(tensor) && suitsMemory(order, tensorTypeOf(tensor), board))
      return readMemory(tensor, wanted);
    return convert(streamOf(tensor, order), wanted);
  }

  /// All of `tensor`, once. Where the order is free, it is chosen to suit `wanted`.
  Value streamOf(Value tensor, const TileOrder &wanted) {
    if (Value made = streams.lookup(tensor))
      return made;
    RankedTensorType type = tensorTypeOf(tensor);
    Type element = type.getElementType();
    if (isa<BlockArgument>(tensor))
      return readMemory(tensor, memoryOrder(type, wanted, board).type(element));

    Value source = tensor.getDefiningOp()->getOperand(0);
    RankedTensorType before = tensorTypeOf(source);
    Value made = streamOf(source, runs(before, computeProduct(wanted.tile)));
    int64_t length = commonRun(before, TileOrder::of(typeOf(made)), type, wanted);
    return ITensorReassociateOp::create(builder, runs(type, length).type(element),
                                        convert(made, runs(before, length).type(element)));
  }

  Value prepareForMemory(Value tensor) {
    RankedTensorType type = tensorTypeOf(tensor);
    Value made = streamOf(tensor, runs(type, memoryRuns(type, board).back()));
    TileOrder order = TileOrder::of(typeOf(made));
    if (suitsMemory(order, type, board))
      return made;
    return convert(made, memoryOrder(type, order, board).type(type.getElementType()));
  }

  func::FuncOp function;
  const Board &board;
  ImplicitLocOpBuilder builder;
  KernelOp fused;
  DenseMap<Value, Value> streams;
};

} // namespace

static bool isStream(Value tensor) {
  Operation *source = tensor.getDefiningOp();
  if (isa_and_present<tensor::CollapseShapeOp, tensor::ExpandShapeOp>(source))
    return isStream(source->getOperand(0));
  auto type = dyn_cast<RankedTensorType>(tensor.getType());
  return type && type.hasStaticShape() && (!source || isa<KernelOp>(source));
}

static bool canJoin(Operation *op) {
  auto kernel = dyn_cast<KernelOp>(op);
  if (!kernel)
    return isa<func::ReturnOp>(op) ? llvm::all_of(op->getOperands(), isStream)
                                   : isMemoryEffectFree(op);
  auto isSupplied = [](Value tensor) {
    auto pad = tensor.getDefiningOp<tensor::PadOp>();
    return pad ? constantPadding(pad) && isStream(pad.getSource()) : isStream(tensor);
  };
  return llvm::all_of(kernel.getInputs(), isSupplied) &&
         llvm::all_of(kernel.getBody()->getArgumentTypes(), llvm::IsaPred<ITensorType>) &&
         llvm::all_of(kernel.getBody()->getTerminator()->getOperandTypes(),
                      llvm::IsaPred<ITensorType>);
}

static LogicalResult fuse(func::FuncOp function, const Board &board) {
  if (function.isExternal())
    return success();
  for (Operation &op : function.getFunctionBody().getOps())
    if (!canJoin(&op) || !function.getFunctionBody().hasOneBlock())
      return op.emitOpError("needs tensors from arguments or from kernels of itensors; run "
                            "'streamtensor-convert-tensor-to-kernel' first");
  Fusion(function, board).run();
  return success();
}

namespace {

struct FuseKernels : impl::FuseKernelsBase<FuseKernels> {
  using FuseKernelsBase::FuseKernelsBase;

  void runOnOperation() override {
    FailureOr<Board> chosen = loadBoard(board, getOperation());
    if (failed(chosen) || failed(forEach<func::FuncOp>(getOperation(), [&](func::FuncOp function) {
          return fuse(function, *chosen);
        })))
      signalPassFailure();
  }
};

} // namespace
} // namespace lockstep::hardware
