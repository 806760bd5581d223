#include "compiler/hardware/Levels.h"
#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/StreamPasses.h"
#include "semantics/ir/dataflow/Functions.h"
#include "semantics/ir/dataflow/Memories.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

#define GEN_PASS_DEF_GENERATERUNTIMEHOSTFUNC
#include "compiler/hardware/StreamPasses.h.inc"

static bool callsKernel(Operation *op) {
  return isa<func::CallOp>(op) && isLaunchable(calleeOf(op));
}

static bool isPassedToKernel(Operation *user) {
  return callsKernel(user) ||
         (isa<PointerOfOp>(user) && llvm::all_of(user->getUsers(), callsKernel));
}

/// The memref that a kernel's operand is, or points to.
static Value memRefOf(Value operand) {
  auto pointer = operand.getDefiningOp<PointerOfOp>();
  return pointer ? pointer.getMemory() : operand;
}

namespace {

/// Replaces the calls of kernels in one block, in their order.
class Launcher {
public:
  Launcher(ArrayRef<func::CallOp> calls, int64_t timeout) : timeout(timeout) {
    for (func::CallOp call : calls)
      for (Value operand : call.getOperands())
        describe(memRefOf(operand));
  }

  void launch(func::CallOp call) {
    ImplicitLocOpBuilder builder(call.getLoc(), call);
    SmallVector<Value> operands;
    SetVector<Value> written;
    for (auto [operand, argument] : llvm::zip(call.getOperands(), calleeOf(call).getArguments())) {
      Value host = memRefOf(operand);
      Mirror &mirror = mirrors[host];
      if (!mirror.device)
        mirror.device = DeviceBufferOp::create(builder, host.getType());
      if (!std::exchange(mirror.isCurrent, mirror.staysCurrent))
        UploadOp::create(builder, host, mirror.device);
      if (mirror.isSeenByHost && trafficOf(argument).written > 0)
        written.insert(host);
      operands.push_back(operand == host
                             ? mirror.device
                             : PointerOfOp::create(builder, operand.getType(), mirror.device));
    }
    LaunchOp::create(builder, call.getCallee(), operands);
    WaitOp::create(builder, timeout);
    for (Value host : written)
      DownloadOp::create(builder, host, mirrors[host].device);
    call.erase();
  }

private:
  struct Mirror {
    Value device;
    bool isCurrent = false;    ///< Whether the device has all that the host has.
    bool staysCurrent = false; ///< Whether only kernels change it, and under no other name.
    bool isSeenByHost = true;
  };

  void describe(Value host) {
    Operation *source = host.getDefiningOp();
    bool isFresh = isa_and_present<memref::AllocOp>(source);
    Mirror &mirror = mirrors[host];
    mirror.staysCurrent = (isFresh || isa_and_present<bufferization::ToBufferOp>(source)) &&
                          llvm::all_of(host.getUsers(), [](Operation *user) {
                            return isPassedToKernel(user) || isa<bufferization::ToTensorOp>(user);
                          });
    mirror.isCurrent = isFresh && mirror.staysCurrent;
    mirror.isSeenByHost = !isFresh || !llvm::all_of(host.getUsers(), isPassedToKernel);
  }

  int64_t timeout;
  DenseMap<Value, Mirror> mirrors;
};

} // namespace

/// Moves the entry's body to a function of that name, which the entry then calls.
static func::FuncOp splitOff(func::FuncOp entry, StringRef name) {
  ImplicitLocOpBuilder builder(entry.getLoc(), entry);
  auto host = func::FuncOp::create(builder, name, entry.getFunctionType());
  // Without a `main`, the entry is found by being the only public function.
  if (entry.getName() != "main" && name != "main")
    host.setPrivate();
  host.getBody().takeBody(entry.getBody());
  builder.setInsertionPointToStart(entry.addEntryBlock());
  func::ReturnOp::create(builder,
                         func::CallOp::create(builder, host, entry.getArguments()).getResults());
  return host;
}

static LogicalResult buildHost(ModuleOp module, StringRef name, int64_t timeout) {
  if (name.empty() || timeout < 1)
    return emitError(module.getLoc(), "the host function needs a name, and a time-out of at least "
                                      "1 ms");
  if (Operation *launch = findOp(module, llvm::IsaPred<LaunchOp>))
    return emitError(launch->getLoc(), "there is a host function already; run "
                                       "'lockstep-convert-func-to-dataflow' first to undo it");
  SmallVector<func::CallOp> calls =
      llvm::filter_to_vector(collect<func::CallOp>(module), callsKernel);
  auto entry = calls.empty() ? nullptr : dyn_cast<func::FuncOp>(calls.front()->getParentOp());
  auto isPlain = [&](func::CallOp call) {
    return call->getBlock() == &entry.front() &&
           llvm::all_of(call.getOperands(), [](Value operand) {
             auto type = dyn_cast<MemRefType>(memRefOf(operand).getType());
             return type && type.hasStaticShape();
           });
  };
  if (!entry || !llvm::all_of(calls, isPlain))
    return emitError(module.getLoc(), "a host function needs the kernels called one after the "
                                      "other by one function, on static memrefs");
  if (Operation *taken = module.lookupSymbol(name); taken && taken != entry)
    return emitError(taken->getLoc()) << "the name '" << name << "' is taken; choose another";

  Launcher launcher(calls, timeout);
  for (func::CallOp call : calls)
    launcher.launch(call);
  eraseDeadOps(entry);
  func::FuncOp host = name == entry.getName() ? entry : splitOff(entry, name);
  host->setAttr(hostAttribute, UnitAttr::get(module.getContext()));
  return success();
}

namespace {

struct GenerateRuntimeHostFunc : impl::GenerateRuntimeHostFuncBase<GenerateRuntimeHostFunc> {
  using GenerateRuntimeHostFuncBase::GenerateRuntimeHostFuncBase;

  void runOnOperation() override {
    if (failed(requireFunctions(getOperation())) ||
        failed(buildHost(getOperation(), hostFuncName, timeoutInMs)))
      signalPassFailure();
  }
};

} // namespace
} // namespace lockstep::hardware
