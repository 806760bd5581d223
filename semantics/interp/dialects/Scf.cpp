// The scf dialect. Parallel loops run in row-major order.
#include "semantics/interp/dialects/Dialects.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace lockstep::interp {

static void bindAll(Decoder &d, ValueRange values, ArrayRef<Reg> regs) {
  for (auto [value, reg] : llvm::zip(values, regs))
    d.bind(value, reg);
}

static SmallVector<Decoder::Loop> loopsOf(const Regs &counters, const Regs &lower,
                                          const Regs &upper, const Regs &steps) {
  SmallVector<Decoder::Loop> loops;
  for (size_t i = 0; i < counters.size(); ++i)
    loops.push_back({counters[i], lower[i], upper[i], steps[i]});
  return loops;
}

SmallVector<Decoder::Loop> emitBounds(Decoder &d, Operation *loop) {
  if (auto op = dyn_cast<scf::ForOp>(loop))
    return {{d.reg(op.getInductionVar()), d.reg(op.getLowerBound()), d.reg(op.getUpperBound()),
             d.reg(op.getStep()), op.getUnsignedCmp()}};
  if (auto op = dyn_cast<scf::ParallelOp>(loop))
    return loopsOf(d.regs(op.getInductionVars()), d.regs(op.getLowerBound()),
                   d.regs(op.getUpperBound()), d.regs(op.getStep()));
  if (auto op = dyn_cast<scf::ForallOp>(loop))
    return loopsOf(d.regs(op.getInductionVars()), d.indices(op.getMixedLowerBound()),
                   d.indices(op.getMixedUpperBound()), d.indices(op.getMixedStep()));
  return emitAffineBounds(d, loop);
}

void decodeCountedLoop(Decoder &d, Operation *op) {
  Block &body = op->getRegion(0).front();
  Regs carried = d.regs(body.getArguments().drop_front());
  d.emitMoves(carried, op->getOperands().take_back(carried.size()));
  emitAsRowsOr(d, op, [&] {
    d.emitLoops(emitBounds(d, op),
                [&] { d.emitMoves(carried, d.decodeBody(body)->getOpOperands()); });
  });
  bindAll(d, op->getResults(), carried);
}

static void decodeYielding(Decoder &d, Region &region) {
  if (!region.empty())
    d.emitMoves(d.regs(region.getParentOp()->getResults()),
                d.decodeBody(region.front())->getOpOperands());
}

void decodeAlternatives(Decoder &d, Operation *op, Label *otherwise) {
  Label *end = d.label();
  decodeYielding(d, op->getRegion(0));
  d.emitJump(end);
  d.place(otherwise);
  decodeYielding(d, op->getRegion(1));
  d.place(end);
}

static void decodeIf(Decoder &d, scf::IfOp op) {
  Label *otherwise = d.label();
  d.emitJumpIf(otherwise,
               [test = d.reg(op.getCondition())](Frame &f) { return !f.condition(test); });
  decodeAlternatives(d, op, otherwise);
}

static void decodeIndexSwitch(Decoder &d, scf::IndexSwitchOp op) {
  Label *end = d.label();
  for (auto [value, region] : llvm::zip(op.getCases(), op.getCaseRegions())) {
    Label *other = d.label();
    d.emitJumpIf(other, [flag = d.reg(op.getArg()), value](Frame &f) {
      return f.integer(flag, "a branch") != value;
    });
    decodeYielding(d, region);
    d.emitJump(end);
    d.place(other);
  }
  decodeYielding(d, op.getDefaultRegion());
  d.place(end);
}

static void decodeWhile(Decoder &d, scf::WhileOp op) {
  Regs before = d.regs(op.getBeforeArguments());
  Regs after = d.regs(op.getAfterArguments());
  Label *top = d.label();
  Label *end = d.label();
  d.emitMoves(before, op.getInits());
  d.place(top);
  d.decodeBody(*op.getBeforeBody());
  d.emitMoves(after, op.getConditionOp().getArgs());
  d.emitJumpIf(end, [test = d.reg(op.getConditionOp().getCondition())](Frame &f) {
    return !f.condition(test);
  });
  d.emitMoves(before, d.decodeBody(*op.getAfterBody())->getOpOperands());
  d.emitJump(top);
  d.place(end);
  bindAll(d, op.getResults(), after);
}

static void decodeExecuteRegion(Decoder &d, scf::ExecuteRegionOp op) {
  d.decodeRegion(op.getRegion(), d.regs(op.getResults()));
}

static void decodeParallel(Decoder &d, scf::ParallelOp op) {
  Regs results = d.regs(op.getResults());
  d.emitMoves(results, op.getInitVals());
  emitAsRowsOr(d, op, [&] {
    d.emitParallelLoops(emitBounds(d, op), [&] {
      Operation *reduce = d.decodeBody(*op.getBody());
      for (auto [sum, term, region] :
           llvm::zip(results, reduce->getOperands(), reduce->getRegions())) {
        d.emitMoves(d.regs(region.getArguments()), {Source{sum}, Source{d.reg(term)}});
        d.emitMoves(sum, d.decodeBody(region.front())->getOpOperands());
      }
    });
  });
}

static void decodeForall(Decoder &d, scf::ForallOp op) {
  // Iterations read the initial values, whatever the others insert.
  Regs results = d.regs(op.getResults());
  Regs shared = d.regs(op.getRegionIterArgs());
  d.emitMoves(shared, op.getOutputs());
  // While they insert, a result is memory that they can race for.
  d.emit([results, shared](Frame &f) {
    for (auto [result, initial] : llvm::zip(results, shared))
      (f.view(result) = f.copyOf(f.view(initial))).buffer->isMemory = true;
  });
  emitAsRowsOr(d, op, [&] {
    d.emitParallelLoops(emitBounds(d, op), [&] {
      for (auto [argument, initial] : llvm::zip(op.getRegionIterArgs(), shared)) {
        d.bind(argument, d.scratchLike(initial));
        d.emitMove(d.reg(argument), initial);
      }
      d.decodeBody(*op.getBody());
      bindAll(d, op.getRegionIterArgs(), results);
      for (Operation &insert : op.getTerminator().getYieldingOps())
        d.decodeOp(&insert);
    });
  });
  d.emit([results](Frame &f) {
    for (Reg result : results) {
      f.view(result).buffer->isMemory = false;
      f.view(result).buffer->history = {};
    }
  });
}

void addScfOps(OpTable &table) {
  table.add("scf.for", decodeCountedLoop);
  table.addAll(decodeIf, decodeIndexSwitch, decodeWhile, decodeExecuteRegion, decodeParallel,
               decodeForall);
}

} // namespace lockstep::interp
