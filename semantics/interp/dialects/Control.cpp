// The func and cf dialects.
#include "semantics/interp/Boundary.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;

namespace lockstep::interp {

static constexpr unsigned callDepthLimit = 1000;

/// `choose` gives the function to run, or null once it has failed the run.
template <typename Choose>
static void emitCall(Decoder &d, Operation *call, MutableArrayRef<OpOperand> operands,
                     Choose choose) {
  SmallVector<Source> arguments;
  for (OpOperand &operand : operands)
    arguments.push_back(d.source(operand));
  d.emit([choose, arguments, results = d.regs(call->getResults())](Frame &f) {
    FunctionOpInterface callee = choose(f);
    const Function *function = callee ? f.machine.function(callee) : nullptr;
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

/// The functions of MLIR's runtime that only write to standard output.
static bool isPrinter(StringRef name) {
  name.consume_front(wrapperPrefix);
  return name.consume_front("print") &&
         (name.starts_with("Memref") ||
          llvm::is_contained({"I64", "U64", "F16", "BF16", "F32", "F64", "Open", "Close", "Comma",
                              "Newline", "String"},
                             name));
}

void decodeCall(Decoder &d, Operation *call, FunctionOpInterface callee) {
  if (callee && !callee.isExternal())
    return emitCall(d, call, call->getOpOperands(), [callee](Frame &) { return callee; });
  StringRef name = callee ? callee.getName() : "";
  if (d.machine.options.hostFunctions.contains(name))
    decodeHostCall(d, call, name);
  else if (!decodeMathCall(d, call, name) && (!isPrinter(name) || call->getNumResults()))
    d.unsupported("the function '" + name + "' has no body");
}

Reg addressOfFunction(Decoder &d, FunctionOpInterface function) {
  BufferRef &token = d.machine.globals[function].buffer;
  if (!token)
    token = d.machine.allocate(0, 0);
  uint64_t address = d.machine.addressOf(token);
  d.machine.functionsByAddress[address] = function;
  return d.constant(int64_t(address));
}

void decodeIndirectCall(Decoder &d, Operation *call) {
  emitCall(
      d, call, call->getOpOperands().drop_front(),
      [call, address = d.reg(call->getOperand(0))](Frame &f) {
        FunctionOpInterface callee =
            f.machine.functionsByAddress.lookup(f.integer(address, "a call"));
        if (!callee || !llvm::equal(callee.getResultTypes(), call->getResultTypes()) ||
            !llvm::equal(callee.getArgumentTypes(), call->getOperands().drop_front().getTypes()))
          f.machine.fail(ProblemKind::Undefined, "this calls what is no function of its type");
        return f.machine.failed() ? nullptr : callee;
      });
}

static void decodeFunctionConstant(Decoder &d, func::ConstantOp op) {
  d.bind(op, addressOfFunction(d, d.machine.symbols.lookupNearestSymbolFrom<FunctionOpInterface>(
                                      op, op.getValueAttr())));
}

void decodeUnreachable(Decoder &d, Operation *) {
  d.emit([](Frame &f) { f.machine.fail(ProblemKind::Undefined, "unreachable code was reached"); });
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
    Type type = op->getOperand(0).getType();
    APInt bits = cases.getValues<APInt>()[successor - 1].sextOrTrunc(Format::of(type).bits);
    d.emitJumpIf(other, [flag = d.reg(op->getOperand(0)),
                         value = d.constant(IntegerAttr::get(type, bits), type)](Frame &f) {
      f.integer(flag, "a branch");
      return std::memcmp(f.data(flag), f.data(value), flag.bytes) != 0;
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
  table.add("func.call_indirect", decodeIndirectCall);
  table.addAll(decodeFuncCall, decodeFunctionConstant, decodeCfSwitch, decodeAssert);
}

} // namespace lockstep::interp
