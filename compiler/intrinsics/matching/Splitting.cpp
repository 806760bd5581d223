#include "compiler/intrinsics/matching/Splitting.h"

#include "compiler/Passes.h"
#include "compiler/Rewriting.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

#include <set>

using namespace mlir;

namespace lockstep::intrinsics {

bool isComputable(const Term &term) {
  constexpr int64_t mostTerms = 1000;
  if (term.size > mostTerms)
    return false;
  if (term.kind == Term::Read) {
    auto shaped = dyn_cast<ShapedType>(term.source.getType());
    return !term.constant && (!shaped || shaped.hasStaticShape());
  }
  // A select may stand for a branch that keeps the other side from running.
  if (term.kind == Term::Apply)
    return !(term.name == arith::SelectOp::getOperationName() && term.mayTrap) &&
           llvm::all_of(term.children, [](const TermRef &child) { return isComputable(*child); });
  return term.kind == Term::Constant || term.kind == Term::Index;
}

SmallVector<unsigned> loopsOf(const Formula &formula, const TermRef &term) {
  std::set<unsigned> loops;
  forEachTerm(term, [&](const TermRef &part) {
    for (const Linear &index : part->indices)
      for (unsigned variable : llvm::make_first_range(index.factors))
        if (formula.variables[variable].isLoop() && formula.variables[variable].extent() > 1)
          loops.insert(variable);
  });
  return {loops.begin(), loops.end()};
}

static Value slice(ImplicitLocOpBuilder &builder, Value source, ArrayRef<int64_t> offsets,
                   ArrayRef<int64_t> sizes) {
  if (sizes == cast<ShapedType>(source.getType()).getShape())
    return source;
  SmallVector<OpFoldResult> starts = getAsIndexOpFoldResult(builder.getContext(), offsets);
  SmallVector<OpFoldResult> extents = getAsIndexOpFoldResult(builder.getContext(), sizes);
  SmallVector<OpFoldResult> steps(sizes.size(), builder.getIndexAttr(1));
  if (isa<MemRefType>(source.getType()))
    return memref::SubViewOp::create(builder, source, starts, extents, steps);
  return tensor::ExtractSliceOp::create(builder, source, starts, extents, steps);
}

std::pair<Value, AffineMap> boxOf(ImplicitLocOpBuilder &builder, Value source,
                                  ArrayRef<Linear> indices, ArrayRef<int64_t> extents) {
  SmallVector<int64_t> offsets;
  SmallVector<int64_t> sizes;
  SmallVector<AffineExpr> results;
  for (const Linear &index : indices) {
    Interval range = index.range([&](unsigned loop) { return Interval{0, extents[loop] - 1}; });
    offsets.push_back(range.low);
    sizes.push_back(range.high - range.low + 1);
    results.push_back((index - Linear{range.low}).toAffine(builder.getContext()));
  }
  return {isa<ShapedType>(source.getType()) ? slice(builder, source, offsets, sizes) : source,
          AffineMap::get(extents.size(), 0, results, builder.getContext())};
}

Value applyTerm(ImplicitLocOpBuilder &builder, const Term &term, ValueRange operands) {
  if (term.name == atLeastZero)
    return arith::CmpIOp::create(builder, arith::CmpIPredicate::sge, operands.front(),
                                 arith::ConstantIndexOp::create(builder, 0));
  return builder
      .create(builder.getLoc(), builder.getStringAttr(term.name), operands,
              withElement(operands.back().getType(), term.type), term.attributes.getValue())
      ->getResult(0);
}

namespace {

/// Writes a term as the body of an op whose loops are `loops`.
struct BodyWriter {
  ImplicitLocOpBuilder &builder;
  const Formula &formula;
  ArrayRef<unsigned> loops;
  DenseMap<const Term *, Value> known = DenseMap<const Term *, Value>();

  Value write(const Linear &index) {
    SmallVector<OpFoldResult> operands;
    Linear renamed = index.replace([&](unsigned variable) {
      const unsigned *loop = llvm::find(loops, variable);
      if (loop == loops.end() && formula.variables[variable].isLoop())
        return Linear();
      operands.push_back(loop == loops.end()
                             ? formula.variables[variable].value
                             : linalg::IndexOp::create(builder, loop - loops.begin()).getResult());
      return Linear::variable(operands.size() - 1);
    });
    return affine::makeComposedAffineApply(builder, builder.getLoc(),
                                           renamed.toAffine(builder.getContext()), operands);
  }

  Value compute(const Term &term) {
    auto each = [&](const auto &parts) {
      return llvm::map_to_vector(parts, [&](const auto &part) { return write(part); });
    };
    if (term.kind == Term::Constant)
      return arith::ConstantOp::create(builder, term.constant);
    if (term.kind == Term::Index)
      return getValueOrCreateCastToIndexLike(builder, builder.getLoc(), term.type,
                                             write(term.indices.front()));
    if (term.kind == Term::Read)
      return tensor::ExtractOp::create(builder, term.source, each(term.indices));
    if (!term.isFused)
      return applyTerm(builder, term, each(term.children));
    SmallVector<Value> factors = each(term.children[0]->children);
    return math::FmaOp::create(builder, factors[0], factors[1], write(term.children[1]));
  }

  Value write(const TermRef &term) {
    if (!known.contains(term.get())) {
      Value value = compute(*term);
      known[term.get()] = value;
    }
    return known[term.get()];
  }
};

} // namespace

linalg::GenericOp computeApart(linalg::GenericOp op, const Formula &formula, const TermRef &term) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  SmallVector<unsigned> loops = loopsOf(formula, term);
  auto extents =
      llvm::map_to_vector(loops, [&](unsigned loop) { return formula.variables[loop].extent(); });
  SetVector<const Term *> reads;
  SmallVector<Value> inputs;
  SmallVector<AffineMap> maps;
  forEachTerm(term, [&](const TermRef &part) {
    bool followsLoops = true;
    auto indices = llvm::map_to_vector(part->indices, [&](const Linear &index) {
      return index.replace([&](unsigned variable) {
        followsLoops &= formula.variables[variable].isLoop();
        const unsigned *loop = llvm::find(loops, variable);
        return loop == loops.end() ? Linear() : Linear::variable(loop - loops.begin());
      });
    });
    if (part->kind != Term::Read || !followsLoops || !reads.insert(part.get()))
      return;
    auto [box, map] = boxOf(builder, part->source, indices, extents);
    inputs.push_back(box);
    maps.push_back(map);
  });
  maps.push_back(builder.getMultiDimIdentityMap(loops.size()));
  bool isOnTensors = op->getNumResults() > 0;
  Value output = isOnTensors
                     ? Value(tensor::EmptyOp::create(builder, extents, term->type))
                     : memref::AllocOp::create(builder, MemRefType::get(extents, term->type));
  auto body = [&](OpBuilder &nested, Location loc, ValueRange elements) {
    ImplicitLocOpBuilder inner(loc, nested);
    BodyWriter writer{inner, formula, loops};
    for (auto [read, element] : llvm::zip(reads, elements))
      writer.known[read] = element;
    linalg::YieldOp::create(inner, writer.write(term));
  };
  return linalg::GenericOp::create(builder, isOnTensors ? TypeRange(output) : TypeRange(), inputs,
                                   output, maps,
                                   SmallVector(loops.size(), utils::IteratorType::parallel), body);
}

Value outputOf(linalg::GenericOp op) {
  return op->getNumResults() > 0 ? op.getResult(0) : op.getOutputs().front();
}

linalg::GenericOp moveOutOfBody(linalg::GenericOp op, const Formula &formula, const TermRef &term) {
  linalg::GenericOp apart = computeApart(op, formula, term);
  unsigned position = op.getInputs().size();
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  maps.insert(maps.begin() + position,
              AffineMap::getMultiDimMapWithTargets(op.getNumLoops(), loopsOf(formula, term),
                                                   op.getContext()));
  op.setIndexingMapsAttr(Builder(op).getAffineMapArrayAttr(maps));
  op.getInputsMutable().append(outputOf(apart));
  Value(term->origin)
      .replaceAllUsesWith(op.getBody()->insertArgument(position, term->type, op.getLoc()));
  removeRedundantOps(op);
  return apart;
}

/// A copy of `op` for `size` iterations of `loop` from `start`. It reads and updates `output`.
static linalg::GenericOp restrictLoop(ImplicitLocOpBuilder &builder, linalg::GenericOp op,
                                      unsigned loop, Interval span, Value &output) {
  SmallVector<int64_t> extents = op.getStaticLoopRanges();
  extents[loop] = span.high - span.low + 1;
  auto loops = llvm::map_to_vector(llvm::seq(op.getNumLoops()), Linear::variable);
  loops[loop].constant = span.low;
  SmallVector<Value> operands = op->getOperands();
  operands.back() = output;
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  for (auto [operand, map] : llvm::zip(operands, maps)) {
    auto indices = llvm::map_to_vector(map.getResults(), [&](AffineExpr index) {
      return Linear::of(index, loops, loops.size()).value_or(Linear());
    });
    std::tie(operand, map) = boxOf(builder, operand, indices, extents);
  }
  auto part = cast<linalg::GenericOp>(builder.clone(*op));
  part->setOperands(operands);
  part.setIndexingMapsAttr(builder.getAffineMapArrayAttr(maps));
  for (linalg::IndexOp counter : collect<linalg::IndexOp>(part)) {
    if (counter.getDim() != loop || span.low == 0)
      continue;
    ImplicitLocOpBuilder inner(counter.getLoc(), counter->getNextNode());
    auto shifted =
        arith::AddIOp::create(inner, counter, arith::ConstantIndexOp::create(inner, span.low));
    counter.getResult().replaceAllUsesExcept(shifted, shifted);
  }
  if (op->getNumResults() == 0)
    return part;
  part.getResult(0).setType(operands.back().getType());
  auto box =
      operands.back() == output ? nullptr : operands.back().getDefiningOp<tensor::ExtractSliceOp>();
  output =
      box ? tensor::InsertSliceOp::create(builder, part.getResult(0), output, box.getMixedOffsets(),
                                          box.getMixedSizes(), box.getMixedStrides())
          : part.getResult(0);
  return part;
}

linalg::GenericOp splitLoop(linalg::GenericOp op, unsigned loop, int64_t point) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  Value output = op.getOutputs().front();
  linalg::GenericOp first = restrictLoop(builder, op, loop, {0, point - 1}, output);
  restrictLoop(builder, op, loop, {point, op.getStaticLoopRanges()[loop] - 1}, output);
  if (op->getNumResults() > 0)
    op.getResult(0).replaceAllUsesWith(output);
  op.erase();
  return first;
}

} // namespace lockstep::intrinsics
