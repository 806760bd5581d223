// The func and cf dialects.
#include "semantics/interp/Boundary.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;

namespace lockstep::interp {

static constexpr unsigned callDepthLimit = 1000;

void decodeCall(Decoder &d, Operation *call, FunctionOpInterface callee) {
  if (callee && callee.isExternal() && d.machine.options.hostFunctions.contains(callee.getName()))
    return decodeHostCall(d, call, callee.getName());
  if (callee && callee.isExternal() && decodeMathCall(d, call, callee.getName()))
    return;
  if (!callee || callee.isExternal())
    return d.unsupported("the function '" + (callee ? callee.getName() : "") + "' has no body");
  SmallVector<Source> arguments;
  for (OpOperand &operand : call->getOpOperands())
    arguments.push_back(d.source(operand));
  d.emit([callee, arguments, results = d.regs(call->getResults())](Frame &f) {
    const Function *function = f.machine.function(callee);
    if (!function)
      return;
    if (f.machine.callDepth == callDepthLimit)
      return f.machine.fail(ProblemKind::Limit,
                            "calls are nested more than " + Twine(callDepthLimit) + " deep");
    Frame inner(f.machine, *function);
    for (auto [to, from] : llvm::zip(function->arguments, arguments)) {
      if (to.isView)
        inner.view(to) = f.take(from);
      else
        inner.set(to, f.lanes(from.reg));
    }
    ++f.machine.callDepth;
    inner.runToEnd(function->start.target);
    --f.machine.callDepth;
    for (auto [to, from] : llvm::zip(results, function->results)) {
      if (to.isView)
        f.view(to) = std::move(inner.view(from));
      else
        f.set(to, inner.lanes(from));
    }
  });
}

static void decodeFuncCall(Decoder &d, func::CallOp op) {
  decodeCall(
      d, op,
      d.machine.symbols.lookupNearestSymbolFrom<FunctionOpInterface>(op, op.getCalleeAttr()));
}

static void emitEdge(Decoder &d, Operation *op, unsigned successor) {
  Block *target = op->getSuccessor(successor);
  d.emitMoves(d.regs(target->getArguments()),
              cast<BranchOpInterface>(op).getSuccessorOperands(successor).getForwardedOperands());
  d.emitJump(d.labelOf(target));
}

void decodeBranch(Decoder &d, Operation *op) { emitEdge(d, op, 0); }

void decodeConditionalBranch(Decoder &d, Operation *op) {
  bool isDirect = op->getSuccessor(0)->args_empty();
  Label *taken = isDirect ? d.labelOf(op->getSuccessor(0)) : d.label();
  d.emitJumpIf(taken, [test = d.reg(op->getOperand(0))](Frame &f) { return f.condition(test); });
  emitEdge(d, op, 1);
  if (isDirect)
    return;
  d.place(taken);
  emitEdge(d, op, 0);
}

void decodeSwitch(Decoder &d, Operation *op, DenseIntElementsAttr cases) {
  for (unsigned successor = 1; successor < op->getNumSuccessors(); ++successor) {
    Label *other = d.label();
    int64_t value = cases.getValues<APInt>()[successor - 1].getSExtValue();
    d.emitJumpIf(other, [flag = d.reg(op->getOperand(0)), value](Frame &f) {
      return f.integer(flag, "a branch") != value;
    });
    emitEdge(d, op, successor);
    d.place(other);
  }
  emitEdge(d, op, 0);
}

static void decodeCfSwitch(Decoder &d, cf::SwitchOp op) {
  decodeSwitch(d, op, op.getCaseValuesAttr());
}

static void decodeAssert(Decoder &d, cf::AssertOp op) {
  d.emit([test = d.reg(op.getArg()), message = op.getMsg()](Frame &f) {
    if (!f.condition(test))
      f.machine.fail(ProblemKind::Assertion, "assertion failed: " + message);
  });
}

void addControlOps(OpTable &table) {
  table.add("cf.br", decodeBranch);
  table.add("cf.cond_br", decodeConditionalBranch);
  table.addAll(decodeFuncCall, decodeCfSwitch, decodeAssert);
}

} // namespace lockstep::interp
