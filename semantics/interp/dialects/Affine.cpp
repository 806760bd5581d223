// The affine dialect.
#include "semantics/interp/dialects/Vectors.h"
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

static Reg emitBound(Decoder &d, AffineMap map, ValueRange operands, bool isUpper) {
  return map.isSingleConstant() ? d.constant(map.getSingleConstantResult())
                                : emitExtreme(d, d.constant(0), map, operands, isUpper);
}

SmallVector<Decoder::Loop> emitAffineBounds(Decoder &d, Operation *loop) {
  if (auto op = dyn_cast<AffineForOp>(loop))
    return {{d.reg(op.getInductionVar()),
             emitBound(d, op.getLowerBoundMap(), op.getLowerBoundOperands(), false),
             emitBound(d, op.getUpperBoundMap(), op.getUpperBoundOperands(), true),
             d.constant(op.getStepAsInt())}};
  auto op = cast<AffineParallelOp>(loop);
  SmallVector<Decoder::Loop> loops;
  for (auto [n, counter, step] : llvm::enumerate(op.getIVs(), op.getSteps()))
    loops.push_back({d.reg(counter),
                     emitBound(d, op.getLowerBoundMap(n), op.getLowerBoundsOperands(), false),
                     emitBound(d, op.getUpperBoundMap(n), op.getUpperBoundsOperands(), true),
                     d.constant(step)});
  return loops;
}

static void decodeParallel(Decoder &d, AffineParallelOp op) {
  SmallVector<std::string> names;
  for (auto [result, kind] : llvm::zip(op.getResults(), op.getReductions())) {
    Type type = result.getType();
    names.push_back(arithmeticNameOf(cast<arith::AtomicRMWKindAttr>(kind).getValue()));
    if (!type.isIntOrIndexOrFloat() || names.back() == "assign")
      return d.unsupported("it can reduce only scalars, and only by arithmetic");
    d.emitMove(d.reg(result), names.back() == "addf"
                                  ? d.scratch(type)
                                  : d.constant(neutralOf(names.back(), type), type));
  }
  emitAsRowsOr(d, op, [&] {
    d.emitParallelLoops(emitAffineBounds(d, op), [&] {
      Operation *yield = d.decodeBody(*op.getBody());
      for (auto [sum, term, name] : llvm::zip(op.getResults(), yield->getOperands(), names)) {
        Type type = sum.getType();
        Reg next = d.scratch(type);
        emitArithmetic(d, arithmeticOf(d, name, type, {type, type}), next, d.regs({sum, term}));
        d.emitMove(d.reg(sum), next);
      }
    });
  });
}

static void decodeIf(Decoder &d, AffineIfOp op) {
  Label *otherwise = d.label();
  d.emitJumpIf(otherwise, [set = Membership(op.getIntegerSet(), d.regs(op->getOperands()))](
                              Frame &f) { return !set.holds(f); });
  decodeAlternatives(d, op, otherwise);
}

/// `indexOf(f, i)` gives index i.
template <typename Op, typename IndexOf>
static void emitAccess(Decoder &d, Op op, IndexOf indexOf) {
  d.emit([value = d.reg(op.getValue()), memref = d.reg(op.getMemRef()),
          indexOf = std::move(indexOf)](Frame &f) {
    auto index = [&](size_t i) { return indexOf(f, i); };
    if constexpr (std::is_same_v<Op, AffineLoadOp>)
      f.load(value, f.view(memref), index);
    else
      f.store(value, f.view(memref), index);
  });
}

template <typename Op>
static void decodeAccess(Decoder &d, Op op) {
  std::vector<Formula> formulas = Formula::of(op.getMap(), d.regs(op.getMapOperands()));
  // Most indices are a register plus a constant.
  SmallVector<std::pair<uint32_t, uint64_t>, 4> sums;
  for (const Formula &formula : formulas) {
    if (!formula.nonlinear.empty() || formula.terms.size() > 1 ||
        (formula.terms.size() == 1 && formula.terms[0].factor != 1))
      return emitAccess(d, op,
                        [formulas](Frame &f, size_t i) { return formulas[i].evaluateIn(f); });
    sums.emplace_back(formula.terms.empty() ? d.constant(0).at : formula.terms[0].input,
                      formula.constant);
  }
  emitAccess(d, op, [sums](Frame &f, size_t i) {
    return int64_t(f.index(sums[i].first) + sums[i].second);
  });
}

static Regs emitIndices(Decoder &d, AffineMap map, ValueRange operands) {
  Regs indices;
  for (unsigned i = 0; i < map.getNumResults(); ++i)
    indices.push_back(emitBound(d, map.getSubMap(i), operands, false));
  return indices;
}

template <typename Op>
static void decodeVectorAccess(Decoder &d, Op op) {
  emitVectorAccess(d, op.getValue(), op.getMemRef(),
                   emitIndices(d, op.getAffineMap(), op.getMapOperands()),
                   std::is_same_v<Op, AffineVectorStoreOp>);
}

static void decodeDma(Decoder &d, AffineDmaStartOp op) {
  emitDma(d, {op.getDstMemRef(), emitIndices(d, op.getDstMap(), op.getDstIndices())},
          {op.getSrcMemRef(), emitIndices(d, op.getSrcMap(), op.getSrcIndices())},
          op.getNumElements(), op.getStride(), op.getNumElementsPerStride());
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
  table.add("affine.for", decodeCountedLoop);
  table.add("affine.prefetch", decodeNothing);
  table.add("affine.dma_wait", decodeNothing);
  table.addAll(decodeApply<AffineApplyOp>, decodeApply<AffineMinOp>, decodeApply<AffineMaxOp>,
               decodeVectorAccess<AffineVectorLoadOp>, decodeVectorAccess<AffineVectorStoreOp>,
               decodeDma, decodeParallel, decodeIf, decodeAccess<AffineLoadOp>,
               decodeAccess<AffineStoreOp>, decodeDelinearize, decodeLinearize);
}

} // namespace lockstep::interp
