#include "compiler/hardware/Levels.h"
#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/StreamPasses.h"
#include "semantics/ir/dataflow/Functions.h"
#include "semantics/ir/dataflow/Memories.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

#define GEN_PASS_DEF_CONVERTFUNCTODATAFLOW
#include "compiler/hardware/StreamPasses.h.inc"

/// Copies the function's ops to the builder, and gives what it returns.
static SmallVector<Value> copyBody(OpBuilder &builder, func::FuncOp function, ValueRange operands) {
  IRMapping copies;
  copies.map(function.getArguments(), operands);
  for (Operation &op : function.front().without_terminator())
    builder.clone(op, copies);
  return llvm::map_to_vector(function.front().getTerminator()->getOperands(),
                             [&](Value value) { return copies.lookup(value); });
}

static void inlineTask(const Process &call) {
  ImplicitLocOpBuilder builder(call.op->getLoc(), call.op);
  auto task = TaskOp::create(builder, TypeRange(), call.name, ValueRange());
  task->setDiscardableAttrs(call.op->getDiscardableAttrDictionary());
  builder.createBlock(&task.getRegion());
  copyBody(builder, calleeOf(call.op), call.op->getOperands());
  YieldOp::create(builder);
  call.op->erase();
}

static KernelOp makeKernel(ImplicitLocOpBuilder &builder, func::FuncOp function,
                           ValueRange operands) {
  if (!isKernel(function)) {
    copyBody(builder, function, operands);
    return cast<KernelOp>(*std::prev(builder.getInsertionPoint()));
  }
  auto kernel = KernelOp::create(builder, TypeRange(), operands);
  kernel->setDiscardableAttrs(function->getDiscardableAttrDictionary());
  kernel->removeAttr(kernelAttribute);
  Block *body = builder.createBlock(&kernel.getRegion(), {}, operands.getTypes(),
                                    SmallVector<Location>(operands.size(), builder.getLoc()));
  copyBody(builder, function, body->getArguments());
  YieldOp::create(builder);
  return kernel;
}

/// Gives the kernel an input for each shape in which it views a pointer, in place of that pointer.
static LogicalResult takeMemRefs(KernelOp kernel, SmallVector<int64_t> &channels) {
  ImplicitLocOpBuilder builder(kernel.getLoc(), kernel);
  Block *body = kernel.getBody();
  for (unsigned input = kernel.getNumOperands(); input-- > 0;) {
    if (!isa<PointerType>(kernel.getOperand(input).getType()))
      continue;
    auto pointer = kernel.getOperand(input).getDefiningOp<PointerOfOp>();
    BlockArgument argument = body->getArgument(input);
    if (!pointer || !llvm::all_of(argument.getUsers(), llvm::IsaPred<ViewOp>))
      return kernel.emitOpError("needs each pointer to be that of a memref, and only viewed");
    DenseMap<Type, Value> views;
    for (Operation *view : llvm::make_early_inc_range(argument.getUsers())) {
      MemRefType type = cast<ViewOp>(view).getType();
      Value &inside = views[type];
      if (!inside) {
        Value memory = pointer.getMemory();
        if (memory.getType() != type)
          memory = memref::ReinterpretCastOp::create(builder, type, memory, 0, type.getShape(),
                                                     computeStrides(type.getShape()));
        kernel->insertOperands(input + 1, memory);
        inside = body->insertArgument(input + 1, type, argument.getLoc());
        channels.insert(channels.begin() + input, int64_t{channels[input]});
      }
      view->getResult(0).replaceAllUsesWith(inside);
      view->erase();
    }
    kernel->eraseOperand(input);
    body->eraseArgument(input);
    channels.erase(channels.begin() + input);
  }
  return success();
}

static LogicalResult inlineKernel(Operation *call, ConnectivityOp connectivity) {
  func::FuncOp function = calleeOf(call);
  auto wrapped = dyn_cast<KernelOp>(function.front().front());
  if (function.getNumResults() != 0 ||
      (!isKernel(function) && (!wrapped || !llvm::hasNItems(function.front(), 2) ||
                               !llvm::equal(wrapped.getOperands(), function.getArguments()))))
    return function.emitOpError("needs to return nothing and, as a wrapper, to hold only a kernel "
                                "on its arguments");
  ImplicitLocOpBuilder builder(call->getLoc(), call);
  KernelOp kernel = makeKernel(builder, function, call->getOperands());
  llvm::for_each(processesOf(kernel), [](const Process &task) {
    if (isa<func::CallOp>(task.op))
      inlineTask(task);
  });
  SmallVector<int64_t> channels(kernel.getNumOperands(), 0);
  if (connectivity)
    llvm::copy(connectivity.getChannels(), channels.begin());
  kernel->removeAttr(channelsAttribute);
  if (failed(takeMemRefs(kernel, channels)))
    return failure();
  if (connectivity)
    kernel->setAttr(channelsAttribute, builder.getDenseI64ArrayAttr(channels));
  if (isa<LaunchOp>(call)) {
    auto wait = cast<WaitOp>(call->getNextNode());
    kernel->setAttr(timeoutAttribute, wait.getTimeoutMsAttr());
    wait.erase();
  }
  call->erase();
  return success();
}

static bool isTransfer(Operation *op) { return isa<UploadOp, DownloadOp>(op); }

/// The one memref of the host that the buffer is copied to or from, if the host only reads that.
static Value twinOf(DeviceBufferOp buffer) {
  SetVector<Value> twins;
  for (Operation *user : llvm::make_filter_range(buffer->getUsers(), isTransfer))
    twins.insert(user->getOperand(0));
  bool isSole =
      twins.size() == 1 && llvm::all_of(twins[0].getUsers(), [&](Operation *user) {
        return isTransfer(user) ? user->getOperand(1) == buffer.getMemory() : isAlias(user);
      });
  Operation *source = isSole ? twins[0].getDefiningOp() : nullptr;
  return isSole && (!source || source->getBlock() != buffer->getBlock() ||
                    source->isBeforeInBlock(buffer))
             ? twins[0]
             : Value();
}

/// Hardware is given the host's memory itself. A copy that is more than that stays a copy.
static void dissolve(DeviceBufferOp buffer) {
  ImplicitLocOpBuilder builder(buffer.getLoc(), buffer);
  Value twin = twinOf(buffer);
  Value memory = twin ? twin : memref::AllocOp::create(builder, buffer.getType()).getResult();
  for (Operation *transfer : llvm::filter_to_vector(buffer->getUsers(), isTransfer)) {
    builder.setInsertionPoint(transfer);
    Value host = transfer->getOperand(0);
    if (bool isUp = isa<UploadOp>(transfer); !twin)
      memref::CopyOp::create(builder, isUp ? host : memory, isUp ? memory : host);
    transfer->erase();
  }
  buffer.replaceAllUsesWith(memory);
  buffer.erase();
}

static LogicalResult convert(ModuleOp module, FunctionOpInterface entry) {
  for (func::CallOp call : collect<func::CallOp>(entry))
    if (func::FuncOp host = calleeOf(call); host && host != entry && host->hasAttr(hostAttribute)) {
      OpBuilder builder(call);
      call.replaceAllUsesWith(copyBody(builder, host, call.getOperands()));
      call.erase();
    }
  entry->removeAttr(hostAttribute);

  DenseMap<Attribute, ConnectivityOp> connectivities;
  for (auto connectivity : module.getOps<ConnectivityOp>())
    connectivities[connectivity.getKernelAttr().getAttr()] = connectivity;
  for (Operation *call : llvm::filter_to_vector(
           collect<Operation *>(entry), [](Operation *op) { return isLaunchable(calleeOf(op)); }))
    if (failed(inlineKernel(call, connectivities.lookup(calleeOf(call).getNameAttr()))))
      return failure();
  llvm::for_each(collect<DeviceBufferOp>(entry), dissolve);
  eraseDeadOps(entry);

  for (auto connectivity : llvm::make_early_inc_range(module.getOps<ConnectivityOp>()))
    connectivity.erase();
  // Callers go first, so that what they call is then unused.
  for (StringRef kind : {hostAttribute, wrapperAttribute, kernelAttribute, taskAttribute}) {
    SymbolTableCollection symbols;
    SymbolUserMap users(symbols, module);
    for (auto function : llvm::make_early_inc_range(module.getOps<func::FuncOp>()))
      if (function != entry && function->hasAttr(kind) && users.useEmpty(function))
        function.erase();
  }
  return success();
}

namespace {

struct ConvertFuncToDataflow : impl::ConvertFuncToDataflowBase<ConvertFuncToDataflow> {
  using ConvertFuncToDataflowBase::ConvertFuncToDataflowBase;

  void runOnOperation() override {
    FunctionOpInterface function = entryOrDiagnose(getOperation(), entry);
    if (!function || failed(convert(getOperation(), function)))
      signalPassFailure();
  }
};

} // namespace
} // namespace lockstep::hardware
