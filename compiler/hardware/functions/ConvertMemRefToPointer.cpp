#include "compiler/hardware/Banking.h"
#include "compiler/hardware/Levels.h"
#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/StreamPasses.h"
#include "compiler/hardware/itensors/Lanes.h"
#include "semantics/ir/dataflow/Functions.h"
#include "semantics/ir/dataflow/Ports.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

#define GEN_PASS_DEF_CONVERTMEMREFTOPOINTER
#include "compiler/hardware/StreamPasses.h.inc"

/// The arguments that a kernel op or a call of a kernel's or task's function hands its operands to.
static Block *receiverOf(Operation *op) {
  if (auto kernel = dyn_cast<KernelOp>(op))
    return kernel.getBody();
  func::FuncOp callee = calleeOf(op);
  return callee && (isLaunchable(callee) || callee->hasAttr(taskAttribute)) ? &callee.front()
                                                                            : nullptr;
}

static bool canFlatten(Operation *op) {
  if (isa<PortOp>(op))
    return !op->hasAttr(portTileAttribute);
  std::optional<MemoryAccess> access = MemoryAccess::of(op);
  // New address arithmetic would have no cycle in a schedule.
  return !op->getParentOfType<PipelineOp>() &&
         (access ? access->isConsecutive() : isa<affine::AffineLoadOp, affine::AffineStoreOp>(op));
}

static void flatten(OpOperand &use, Value flat) {
  Operation *op = use.getOwner();
  auto type = cast<MemRefType>(use.get().getType());
  std::optional<MemoryAccess> access = MemoryAccess::of(op);
  if (!access) {
    if (auto map = op->getAttrOfType<AffineMapAttr>(affine::AffineLoadOp::getMapAttrStrName()))
      op->setAttr(affine::AffineLoadOp::getMapAttrStrName(),
                  AffineMapAttr::get(flatteningMap(type).compose(map.getValue())));
    return use.set(flat);
  }
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  Value offset = access->flatOffset(builder);
  constexpr std::array inBounds{true};
  TypeSwitch<Operation *>(op)
      .Case([&](memref::LoadOp load) {
        load->replaceAllUsesWith(memref::LoadOp::create(builder, flat, offset));
      })
      .Case([&](memref::StoreOp store) {
        memref::StoreOp::create(builder, store.getValueToStore(), flat, offset);
      })
      .Case([&](vector::TransferReadOp read) {
        Value token = vector::TransferReadOp::create(builder, flatType(read.getVectorType()), flat,
                                                     offset, read.getPadding(), ArrayRef(inBounds));
        read.replaceAllUsesWith(reshapeVector(builder, token, read.getVectorType()));
      })
      .Case([&](vector::TransferWriteOp write) {
        Value token = reshapeVector(builder, write.getVector(), flatType(write.getVectorType()));
        vector::TransferWriteOp::create(builder, token, flat, offset, ArrayRef(inBounds));
      });
  op->erase();
}

/// Its own accesses go through a view. Calls are left to pass the pointer on.
static void makePointer(BlockArgument memory) {
  auto type = cast<MemRefType>(memory.getType());
  SmallVector<OpOperand *> accesses;
  for (OpOperand &use : memory.getUses())
    if (!receiverOf(use.getOwner()))
      accesses.push_back(&use);
  if (!accesses.empty()) {
    bool isFlat =
        llvm::all_of(accesses, [](OpOperand *use) { return canFlatten(use->getOwner()); });
    OpBuilder builder = OpBuilder::atBlockBegin(memory.getOwner());
    Value view = ViewOp::create(builder, memory.getLoc(),
                                isFlat ? type.clone({type.getNumElements()}) : type, memory);
    for (OpOperand *use : accesses)
      isFlat ? flatten(*use, view) : use->set(view);
  }
  memory.setType(PointerType::get(type.getContext(), type.getElementType(), type.getNumElements()));
  if (auto function = dyn_cast<func::FuncOp>(memory.getOwner()->getParentOp())) {
    function.setType(FunctionType::get(type.getContext(), memory.getOwner()->getArgumentTypes(),
                                       function.getResultTypes()));
    eraseDeadOps(function);
  }
}

static LogicalResult convert(ModuleOp module) {
  SetVector<BlockArgument> external;
  for (auto function : module.getOps<func::FuncOp>())
    if (isLaunchable(function))
      for (BlockArgument argument : function.getArguments())
        if (isa<MemRefType>(argument.getType()))
          external.insert(argument);
  for (size_t next = 0; next < external.size(); ++next) {
    auto type = cast<MemRefType>(external[next].getType());
    if (!type.hasStaticShape() || !type.getLayout().isIdentity())
      return emitError(external[next].getLoc(),
                       "a pointer needs static, row-major memory; this is ")
             << type;
    for (OpOperand &use : external[next].getUses())
      if (Block *receiver = receiverOf(use.getOwner()))
        external.insert(receiver->getArgument(use.getOperandNumber()));
  }
  llvm::for_each(external, makePointer);

  for (Operation *op : collect<Operation *>(module))
    if (Block *receiver = receiverOf(op))
      for (auto [operand, type] : llvm::zip(op->getOpOperands(), receiver->getArgumentTypes()))
        if (OpBuilder builder(op); isa<PointerType>(type) && operand.get().getType() != type)
          operand.set(PointerOfOp::create(builder, op->getLoc(), type, operand.get()));
  return success();
}

namespace {

struct ConvertMemRefToPointer : impl::ConvertMemRefToPointerBase<ConvertMemRefToPointer> {
  void runOnOperation() override {
    if (failed(requireFunctions(getOperation())) || failed(convert(getOperation())))
      signalPassFailure();
  }
};

} // namespace
} // namespace lockstep::hardware
