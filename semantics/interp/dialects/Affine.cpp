// The affine dialect.
#include "semantics/interp/dialects/Dialects.h"
#include "semantics/interp/engine/Formula.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"

using namespace mlir;
using namespace mlir::affine;

namespace lockstep::interp {

/// Sets `result` to the least or the greatest of the map's results.
static Reg emitExtreme(Decoder &d, Reg result, AffineMap map, ValueRange operands, bool least) {
  d.emit([result, formulas = Formula::of(map, d.regs(operands)), from = d.regs(operands),
          least](Frame &f) {
    for (Reg operand : from)
      if (Mark mark = f.isMarked(operand))
        return f.setUndefined(result, mark);
    int64_t best = least ? INT64_MAX : INT64_MIN;
    for (const Formula &formula : formulas) {
      int64_t value = formula.evaluate(f.machine, [&f](unsigned at) { return f.peek(Reg{at}); });
      best = least ? std::min(best, value) : std::max(best, value);
    }
    f.setInteger(result, best);
  });
  return result;
}

template <typename Op>
static void decodeApply(Decoder &d, Op op) {
  emitExtreme(d, d.reg(op), op.getMap(), op->getOperands(), std::is_same_v<Op, AffineMinOp>);
}

static void decodeFor(Decoder &d, AffineForOp op) {
  Reg lower =
      emitExtreme(d, d.constant(0), op.getLowerBoundMap(), op.getLowerBoundOperands(), false);
  Reg upper =
      emitExtreme(d, d.constant(0), op.getUpperBoundMap(), op.getUpperBoundOperands(), true);
  decodeCountedLoop(d, op,
                    {d.reg(op.getInductionVar()), lower, upper, d.constant(op.getStepAsInt())},
                    op.getInits());
}

static void decodeParallel(Decoder &d, AffineParallelOp op) {
  if (op.getNumResults())
    return d.unsupported("it has reductions");
  SmallVector<Decoder::Loop> loops;
  for (auto [n, counter, step] : llvm::enumerate(op.getIVs(), op.getSteps()))
    loops.push_back(
        {d.reg(counter),
         emitExtreme(d, d.constant(0), op.getLowerBoundMap(n), op.getLowerBoundsOperands(), false),
         emitExtreme(d, d.constant(0), op.getUpperBoundMap(n), op.getUpperBoundsOperands(), true),
         d.constant(step)});
  d.emitLoops(loops, [&] { d.decodeBody(*op.getBody()); });
}

static void decodeIf(Decoder &d, AffineIfOp op) {
  Label *otherwise = d.label();
  d.emitJumpIf(otherwise, [set = Membership(op.getIntegerSet(), d.regs(op->getOperands()))](
                              Frame &f) { return !set.holds(f); });
  decodeAlternatives(d, op, otherwise);
}

template <typename Op>
static void decodeAccess(Decoder &d, Op op) {
  d.emit([value = d.reg(op.getValue()), memref = d.reg(op.getMemRef()),
          formulas = Formula::of(op.getMap(), d.regs(op.getMapOperands()))](Frame &f) {
    auto index = [&f, each = formulas.data()](size_t i) { return each[i].evaluateIn(f); };
    if constexpr (std::is_same_v<Op, AffineLoadOp>)
      f.load(value, f.view(memref), index);
    else
      f.store(value, f.view(memref), index);
  });
}

static void decodeDelinearize(Decoder &d, AffineDelinearizeIndexOp op) {
  d.emit([results = d.regs(op.getResults()), index = d.reg(op.getLinearIndex()),
          basis = d.indices(op.getEffectiveBasis())](Frame &f) {
    int64_t rest = f.integer(index);
    for (size_t i = basis.size(); i > 0; --i) {
      int64_t size = f.integer(basis[i - 1]);
      if (size <= 0)
        return f.machine.fail(ProblemKind::Undefined, "the basis is not positive");
      f.setInteger(results[i], llvm::mod(rest, size));
      rest = llvm::divideFloorSigned(rest, size);
    }
    f.setInteger(results[0], rest);
  });
}

static void decodeLinearize(Decoder &d, AffineLinearizeIndexOp op) {
  d.emit([result = d.reg(op), indices = d.regs(op.getMultiIndex()),
          basis = d.indices(op.getEffectiveBasis())](Frame &f) {
    uint64_t sum = f.integer(indices[0]);
    for (size_t i = 0; i < basis.size(); ++i)
      sum = sum * f.integer(basis[i]) + f.integer(indices[i + 1]);
    f.setInteger(result, int64_t(sum));
  });
}

void addAffineOps(OpTable &table) {
  table.addAll(decodeApply<AffineApplyOp>, decodeApply<AffineMinOp>, decodeApply<AffineMaxOp>,
               decodeFor, decodeParallel, decodeIf, decodeAccess<AffineLoadOp>,
               decodeAccess<AffineStoreOp>, decodeDelinearize, decodeLinearize);
}

} // namespace lockstep::interp
