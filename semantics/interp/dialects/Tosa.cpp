// The TOSA dialect: its constants and control flow.
#include "semantics/interp/dialects/Tosa.h"

using namespace mlir;

namespace lockstep::interp {

static void decodeConstant(Decoder &d, tosa::ConstOp op) {
  d.emit([to = d.reg(op), view = constantView(d, op.getValues(), op.getType())](Frame &f) {
    f.view(to) = view;
  });
}

/// Jumps unless the one element of the tensor `condition` is true.
static void emitJumpUnless(Decoder &d, Label *label, Value condition) {
  d.emitJumpIf(label, [from = d.reg(condition),
                       flag = d.scratch(getElementTypeOrSelf(condition))](Frame &f) {
    if (elementCount(f.view(from).sizes) != 1)
      f.machine.fail(ProblemKind::Undefined, "the condition is not one element");
    f.load(flag, f.view(from), [](size_t) { return 0; });
    return !f.condition(flag);
  });
}

/// Makes the arguments of `region` copies of `values`, which may then end their lives in it.
static void emitArguments(Decoder &d, Region &region, ArrayRef<Reg> values) {
  for (auto [argument, value] : llvm::zip(region.getArguments(), values))
    d.emitMove(d.reg(argument), value);
}

static void decodeIf(Decoder &d, tosa::IfOp op) {
  for (Region &region : op->getRegions())
    emitArguments(d, region, d.regs(op.getInputList()));
  Label *otherwise = d.label();
  emitJumpUnless(d, otherwise, op.getCondition());
  decodeAlternatives(d, op, otherwise);
}

static void decodeWhile(Decoder &d, tosa::WhileOp op) {
  Regs carried = d.regs(op.getResults());
  Label *top = d.label();
  Label *end = d.label();
  d.emitMoves(carried, op.getInputList());
  d.place(top);
  emitArguments(d, op.getCondGraph(), carried);
  emitJumpUnless(d, end, d.decodeBody(op.getCondGraph().front())->getOperand(0));
  emitArguments(d, op.getBodyGraph(), carried);
  d.emitMoves(carried, d.decodeBody(op.getBodyGraph().front())->getOpOperands());
  d.emitJump(top);
  d.place(end);
}

void addTosaOps(OpTable &table) {
  // The ops that use a shape read it from here.
  table.add("tosa.const_shape", decodeNothing);
  table.addAll(decodeConstant, decodeIf, decodeWhile);
  addTosaElementwiseOps(table);
  addTosaMovementOps(table);
  addTosaReductionOps(table);
}

} // namespace lockstep::interp
