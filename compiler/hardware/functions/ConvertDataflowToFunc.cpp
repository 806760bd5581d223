#include "compiler/hardware/Levels.h"
#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/StreamPasses.h"
#include "semantics/ir/dataflow/Functions.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

#define GEN_PASS_DEF_CONVERTDATAFLOWTOFUNC
#include "compiler/hardware/StreamPasses.h.inc"

/// A private function before `next`, under a name that is free.
static func::FuncOp addFunction(SymbolTable &symbols, Operation *next, const Twine &name,
                                Location location, TypeRange arguments) {
  auto function = func::FuncOp::create(location, UniqueNames().take(name),
                                       FunctionType::get(location.getContext(), arguments, {}));
  function.setPrivate();
  // Its calls mean more than running its body.
  function.setNoInline(true);
  symbols.insert(function, Block::iterator(next));
  return function;
}

static void takeBody(func::FuncOp function, Region &region) {
  function.getBody().takeBody(region);
  Operation *yield = function.front().getTerminator();
  OpBuilder builder(yield);
  func::ReturnOp::create(builder, yield->getLoc());
  yield->erase();
}

static LogicalResult outlineTask(TaskOp task, SymbolTable &symbols, Operation *next) {
  if (task.getNumResults() != 0)
    return task.emitOpError("has results, which a task's function cannot give");
  SetVector<Value> used;
  getUsedValuesDefinedAbove(task.getRegion(), used);
  SmallVector<Value> operands;
  for (Value value : used) {
    Operation *source = value.getDefiningOp();
    OpBuilder builder = OpBuilder::atBlockBegin(task.getBody());
    Value inside =
        source && source->hasTrait<OpTrait::ConstantLike>()
            ? Value(builder.clone(*source)->getResult(0))
            : task.getBody()->addArgument(operands.emplace_back(value).getType(), value.getLoc());
    replaceAllUsesInRegionWith(value, inside, task.getRegion());
  }
  func::FuncOp function = addFunction(symbols, next, "task_" + task.getName(), task.getLoc(),
                                      ValueRange(operands).getTypes());
  function->setAttr(taskAttribute, task.getNameAttr());
  for (auto [position, operand] : llvm::enumerate(operands))
    if (operand.getDefiningOp<BufferOp>())
      function.setArgAttr(position, bufferAttribute, UnitAttr::get(task.getContext()));
  takeBody(function, task.getRegion());
  OpBuilder builder(task);
  func::CallOp::create(builder, task.getLoc(), function, operands)
      ->setDiscardableAttrs(task->getDiscardableAttrDictionary());
  task.erase();
  return success();
}

static LogicalResult outlineKernel(KernelOp kernel, SymbolTable &symbols, bool keepsWrapper) {
  auto caller = kernel->getParentOfType<FunctionOpInterface>();
  if (!caller || caller->getParentOp() != symbols.getOp() || kernel->getParentOfType<KernelOp>())
    return kernel.emitOpError("needs to stand in a function of the module, and in no other kernel");
  func::FuncOp function = addFunction(symbols, caller, caller.getName() + "_kernel",
                                      kernel.getLoc(), kernel.getOperandTypes());
  for (TaskOp task : llvm::to_vector(kernel.getOps<TaskOp>()))
    if (failed(outlineTask(task, symbols, function)))
      return failure();
  eraseDeadOps(kernel);
  ImplicitLocOpBuilder builder(kernel.getLoc(), kernel);
  func::CallOp::create(builder, function, kernel.getOperands());
  function->setAttr(keepsWrapper ? wrapperAttribute : kernelAttribute, builder.getUnitAttr());
  if (!keepsWrapper) {
    for (NamedAttribute attribute : kernel->getDiscardableAttrs())
      function->setAttr(attribute.getName(), attribute.getValue());
    takeBody(function, kernel.getRegion());
    kernel.erase();
    return success();
  }
  builder.setInsertionPointToStart(function.addEntryBlock());
  kernel->moveBefore(func::ReturnOp::create(builder));
  kernel->setOperands(function.getArguments());
  return success();
}

namespace {

struct ConvertDataflowToFunc : impl::ConvertDataflowToFuncBase<ConvertDataflowToFunc> {
  using ConvertDataflowToFuncBase::ConvertDataflowToFuncBase;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(requireMemRefs(module)) ||
        (!findOp(module, isLaunchable) && failed(requireTasks(module))))
      return signalPassFailure();
    SymbolTable symbols(module);
    for (KernelOp kernel : collect<KernelOp>(module))
      if (!isLaunchable(kernel->getParentOp()) &&
          failed(outlineKernel(kernel, symbols, createKernelWrapper)))
        return signalPassFailure();
  }
};

} // namespace
} // namespace lockstep::hardware
