#include "compiler/intrinsics/formulas/Reader.h"

#include "compiler/Passes.h"

#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using llvm::SaveAndRestore;

namespace lockstep::intrinsics {

static constexpr int deepest = 200;

static bool isTractable(ArrayRef<int64_t> extents) {
  return llvm::all_of(extents, [](int64_t extent) { return 0 < extent && extent < largestNumber; });
}

static TermRef reduce(const TermRef &start, TermRef step) {
  // Loops in a row fold into one accumulator.
  if (step->kind == Term::Reduce && step->children[0]->kind == Term::Accumulator)
    step = step->children[1];
  return TermBuilder::finish({.kind = Term::Reduce, .type = step->type, .children = {start, step}});
}

Linear Reader::addLoop(Variable::Kind kind, int64_t extent) {
  return isMeaning && extent == 1 ? Linear()
                                  : Linear::variable(formula.add({kind, {0, extent - 1}}));
}

void Reader::require(const Linear &index, const Linear &size) {
  for (const Linear &bound : {index, size - Linear{1} - index})
    if (isMeaning && !llvm::is_contained(assumed, bound))
      formula.domain.push_back(bound);
}

std::optional<Linear> Reader::linear(OpFoldResult value) {
  return asLinear(isa<Value>(value) ? *scalar(cast<Value>(value))
                                    : *constant(cast<TypedAttr>(cast<Attribute>(value))));
}

TermRef Reader::choose(Value condition, Value then, Value otherwise) {
  TermRef test = scalar(condition);
  for (bool side : {true, false}) {
    std::optional<std::vector<Linear>> bounds = boundsOf(*test, side);
    if (!bounds)
      continue;
    Value inner = side ? then : otherwise;
    if (llvm::all_of(*bounds, [&](const Linear &b) { return llvm::is_contained(assumed, b); }))
      return scalar(inner);
    TermRef outer = scalar(side ? otherwise : then);
    if (outer->kind != Term::Constant)
      continue;
    // Clamps that keep an unused read inside its tensor fall away under the condition.
    SaveAndRestore narrowed(assumed);
    SaveAndRestore fresh(scope);
    llvm::append_range(assumed, *bounds);
    for (auto entry = scope.begin(); entry != scope.end(); ++entry)
      if (Operation *op = entry->first.getDefiningOp(); op && !isa<linalg::IndexOp>(op))
        scope.erase(entry);
    if (TermRef padded = pad(scalar(inner), *bounds, outer))
      return padded;
  }
  return select(test, scalar(then), scalar(otherwise));
}

TermRef Reader::compute(Value value) {
  Type type = value.getType();
  Operation *op = value.getDefiningOp();
  if (TypedAttr number; matchPattern(value, m_Constant(&number)))
    return isa<IntegerAttr, FloatAttr>(number) ? constant(number) : opaque(type, "a constant");
  bool isInBody = value.getParentRegion()->getParentOfType<linalg::LinalgOp>() != nullptr;
  if (!op || (!isMeaning && !isInBody && !type.isIndex()))
    return type.isIndex() ? index(type, outside(value)) : read(value, {});

  auto yielded = [&](Region &region) {
    return region.front().getTerminator()->getOperand(cast<OpResult>(value).getResultNumber());
  };
  TermRef term =
      TypeSwitch<Operation *, TermRef>(op)
          .Case([&](arith::SelectOp choice) {
            return choose(choice.getCondition(), choice.getTrueValue(), choice.getFalseValue());
          })
          .Case([&](scf::IfOp choice) {
            return choose(choice.getCondition(), yielded(choice.getThenRegion()),
                          yielded(choice.getElseRegion()));
          })
          .Case([&](scf::ForOp loop) { return isMeaning ? fromScalarLoop(loop) : nullptr; })
          .Case([&](tensor::DimOp size) -> TermRef {
            auto shaped = dyn_cast<RankedTensorType>(size.getSource().getType());
            int64_t dimension = size.getConstantIndex().value_or(-1);
            if (!isMeaning || !shaped || dimension < 0 || dimension >= shaped.getRank())
              return nullptr;
            return index(type, sizeOf(size.getSource(), dimension));
          })
          .Case([&](tensor::ExtractOp extract) {
            SmallVector<Linear> indices;
            for (Value position : extract.getIndices())
              if (std::optional<Linear> form = linear(position))
                indices.push_back(*form);
            return indices.size() == extract.getIndices().size()
                       ? element(extract.getTensor(), indices)
                       : opaque(type, "a read at an index that is no sum of loop indices");
          })
          .Default([&](Operation *) -> TermRef {
            if (op->getNumRegions() != 0 || op->getNumResults() != 1 ||
                llvm::any_of(op->getOperandTypes(), llvm::IsaPred<ShapedType>))
              return nullptr;
            return apply(op, llvm::map_to_vector(op->getOperands(),
                                                 [&](Value operand) { return scalar(operand); }));
          });
  if (!isMeaning && !isInBody && (!term || term->kind != Term::Index))
    return index(type, outside(value));
  return term ? term : opaque(type, "'" + op->getName().getStringRef() + "'");
}

TermRef Reader::scalar(Value value) {
  if (TermRef known = scope.lookup(value))
    return known;
  SaveAndRestore deeper(depth, depth + 1);
  if (--budget < 0 || depth > deepest)
    return opaque(value.getType(), "so long a computation");
  Term term = *compute(value);
  if (!isMeaning && isa<linalg::LinalgOp>(value.getParentBlock()->getParentOp())) {
    term.origin = value;
    // What cannot be read may still depend on the accumulator, or be undefined.
    term.mayTrap |= term.kind == Term::Opaque;
  }
  return scope[value] = std::make_shared<Term>(std::move(term));
}

TermRef Reader::body(linalg::LinalgOp op, Indices loops, bool reduces) {
  SaveAndRestore own(scope);
  for (OpOperand *operand : op.getOpOperandsMatchingBBargs()) {
    BlockArgument argument = op.getMatchingBlockArgument(operand);
    if (argument.use_empty())
      continue;
    AffineMap map = op.getMatchingIndexingMap(operand);
    SmallVector<Linear> indices;
    for (AffineExpr position : map.getResults())
      if (std::optional<Linear> form = Linear::of(position, loops, loops.size()))
        indices.push_back(*form);
    TermRef term;
    if (reduces && op.isDpsInit(operand))
      term = accumulator(argument.getType());
    else if (indices.size() != map.getNumResults())
      term = opaque(argument.getType(), llvm::formatv("a read through the map {0}", map));
    else
      term = isa<ShapedType>(operand->get().getType()) ? element(operand->get(), indices)
                                                       : scalar(operand->get());
    scope[argument] = term;
  }
  op->walk([&](linalg::IndexOp counter) {
    scope[counter] = index(counter.getType(), loops[counter.getDim()]);
  });
  return scalar(op.getBlock()->getTerminator()->getOperand(0));
}

TermRef Reader::fromLinalg(linalg::LinalgOp op, Indices indices) {
  SmallVector<int64_t> extents = op.getStaticLoopRanges();
  AffineMap map = op.getIndexingMapsArray().back();
  if (op->getNumResults() != 1 || !op.hasPureTensorSemantics() || !isTractable(extents) ||
      !map.isProjectedPermutation(/*allowZeroInResults=*/true) || !isMemoryEffectFree(op))
    return nullptr;
  SmallVector<Linear> loops(extents.size());
  for (auto [position, index, size] :
       llvm::zip(map.getResults(), indices, op.getShape(op.getDpsInitOperand(0)))) {
    if (auto loop = dyn_cast<AffineDimExpr>(position))
      loops[loop.getPosition()] = index;
    else if (size != 1)
      return nullptr;
    require(index, {size});
  }
  bool reduces = false;
  for (auto [loop, extent] : llvm::enumerate(extents)) {
    if (map.isFunctionOfDim(loop) || extent == 1)
      continue;
    if (!isMeaning)
      return nullptr;
    loops[loop] = addLoop(Variable::Reduction, extent);
    reduces = true;
  }
  TermRef step = body(op, loops, reduces);
  return reduces ? reduce(element(op.getDpsInits()[0], indices), step) : step;
}

TermRef Reader::fromPad(tensor::PadOp op, Indices indices) {
  Value padding = op.getConstantPaddingValue();
  SmallVector<Linear> inner;
  std::vector<Linear> bounds;
  for (auto [dimension, index, before, after] :
       llvm::enumerate(indices, op.getMixedLowPad(), op.getMixedHighPad())) {
    std::optional<Linear> low = linear(before);
    std::optional<Linear> high = linear(after);
    if (!padding || !low || !high)
      return nullptr;
    Linear size = sizeOf(op.getSource(), dimension);
    require(index, *low + size + *high);
    inner.push_back(index - *low);
    if (*low != Linear())
      bounds.push_back(inner.back());
    if (*high != Linear())
      bounds.push_back(size - Linear{1} - inner.back());
  }
  SaveAndRestore narrowed(assumed);
  llvm::append_range(assumed, bounds);
  return pad(element(op.getSource(), inner), bounds, scalar(padding));
}

TermRef Reader::fromSlice(tensor::ExtractSliceOp op, Indices indices) {
  llvm::SmallBitVector dropped = op.getDroppedDims();
  SmallVector<Linear> outer;
  for (auto [dimension, start, stride] :
       llvm::enumerate(op.getMixedOffsets(), op.getMixedStrides())) {
    std::optional<Linear> offset = linear(start);
    std::optional<Linear> step = linear(stride);
    if (!offset || !step || !step->isConstant())
      return nullptr;
    outer.push_back(dropped[dimension] ? *offset
                                       : *offset + indices.consume_front() * step->constant);
    if (!outer.back().isModest())
      return nullptr;
  }
  return element(op.getSource(), outer);
}

TermRef Reader::fromReshape(Operation *op, Indices indices) {
  auto from = cast<ShapedType>(op->getOperand(0).getType());
  ArrayRef<int64_t> to = cast<ShapedType>(op->getResult(0).getType()).getShape();
  if (!from.hasStaticShape() || !isTractable(to) || from.getNumElements() >= largestNumber)
    return nullptr;
  SmallVector<Linear> outer(from.getRank());
  if (auto expansion = dyn_cast<tensor::ExpandShapeOp>(op)) {
    for (auto [index, group] : llvm::zip(outer, expansion.getReassociationIndices()))
      for (int64_t dimension : group)
        index = index * to[dimension] + indices[dimension];
  } else {
    for (auto [index, group] :
         llvm::zip(indices, cast<tensor::CollapseShapeOp>(op).getReassociationIndices())) {
      auto isLong = [&](int64_t dimension) { return from.getDimSize(dimension) != 1; };
      SmallVector<int64_t> longOnes = llvm::filter_to_vector(group, isLong);
      if (longOnes.size() > 1)
        return nullptr;
      outer[longOnes.empty() ? group.front() : longOnes.front()] = index;
    }
  }
  return element(op->getOperand(0), outer);
}

std::optional<Linear> Reader::addReduction(scf::ForOp loop) {
  std::optional<APInt> trips = loop.getStaticTripCount();
  std::optional<Linear> first = linear(loop.getLowerBound());
  std::optional<Linear> step = linear(loop.getStep());
  if (!trips || !first || !step || !step->isConstant() || trips->isZero() ||
      trips->uge(largestNumber))
    return std::nullopt;
  return *first + addLoop(Variable::Reduction, trips->getSExtValue()) * step->constant;
}

TermRef Reader::fromScalarLoop(scf::ForOp loop) {
  std::optional<Linear> counter = loop.getNumResults() == 1 ? addReduction(loop) : std::nullopt;
  if (!counter)
    return nullptr;
  TermRef start = scalar(loop.getInitArgs()[0]);
  SaveAndRestore own(scope);
  scope[loop.getInductionVar()] = index(loop.getInductionVar().getType(), *counter);
  scope[loop.getRegionIterArg(0)] = accumulator(start->type);
  return reduce(start, scalar(loop.getYieldedValues()[0]));
}

/// A perfect nest whose last step inserts one element, at some of its counters.
TermRef Reader::fromTensorLoops(scf::ForOp outermost, Indices indices) {
  SmallVector<scf::ForOp> nest;
  Value made = outermost->getResult(0);
  Value tensor = outermost.getInitArgs()[0];
  for (; auto loop = made.getDefiningOp<scf::ForOp>(); made = loop.getYieldedValues()[0]) {
    if (loop.getNumResults() != 1 || loop.getInitArgs()[0] != tensor)
      return nullptr;
    nest.push_back(loop);
    tensor = loop.getRegionIterArg(0);
  }
  auto insertion = made.getDefiningOp<tensor::InsertOp>();
  if (!insertion || insertion.getDest() != tensor)
    return nullptr;
  SaveAndRestore own(scope);
  bool reduces = false;
  int64_t covered = 1;
  for (scf::ForOp loop : nest) {
    Value counter = loop.getInductionVar();
    size_t dimension = llvm::find(insertion.getIndices(), counter) - insertion.getIndices().begin();
    bool folds = dimension == indices.size();
    std::optional<Linear> value = folds ? addReduction(loop) : indices[dimension];
    if (!value ||
        (!folds && (!isZeroInteger(loop.getLowerBound()) || !isOneInteger(loop.getStep()))))
      return nullptr;
    covered *= folds ? 1 : getConstantIntValue(loop.getUpperBound()).value_or(0);
    reduces |= folds;
    scope[counter] = index(counter.getType(), *value);
  }
  if (!insertion.getType().hasStaticShape() || covered != insertion.getType().getNumElements())
    return nullptr;
  TermRef start = element(outermost.getInitArgs()[0], indices);
  SaveAndRestore kept(carried);
  for (scf::ForOp loop : nest)
    carried[loop.getRegionIterArg(0)] = {SmallVector<Linear>(indices),
                                         reduces && loop != nest.back() ? nullptr : start};
  if (reduces)
    carried[tensor].second = accumulator(start->type);
  TermRef step = scalar(insertion.getScalar());
  return reduces ? reduce(start, step) : step;
}

TermRef Reader::produced(Value tensor, Indices indices) {
  if (SplatElementsAttr splat; matchPattern(tensor, m_Constant(&splat)))
    return splat.getElementType().isIntOrIndexOrFloat()
               ? constant(cast<TypedAttr>(splat.getSplatValue<Attribute>()))
               : nullptr;
  Operation *op = tensor.getDefiningOp();
  SaveAndRestore deeper(depth, depth + 1);
  if (!op || !isa<RankedTensorType>(tensor.getType()) || --budget < 0 || depth > deepest)
    return nullptr;
  return TypeSwitch<Operation *, TermRef>(op)
      .Case([&](linalg::LinalgOp structured) { return fromLinalg(structured, indices); })
      .Case([&](tensor::PadOp padding) { return fromPad(padding, indices); })
      .Case([&](tensor::ExtractSliceOp slice) { return fromSlice(slice, indices); })
      .Case<tensor::ExpandShapeOp, tensor::CollapseShapeOp>(
          [&](auto) { return fromReshape(op, indices); })
      .Case([&](tensor::SplatOp splat) { return scalar(splat.getInput()); })
      .Case([&](tensor::FromElementsOp list) {
        return list.getElements().size() == 1 ? scalar(list.getElements()[0]) : nullptr;
      })
      .Case([&](tensor::GenerateOp generator) {
        SaveAndRestore own(scope);
        for (auto [argument, value] : llvm::zip(generator.getBody().getArguments(), indices))
          scope[argument] = index(argument.getType(), value);
        return scalar(generator.getBody().front().getTerminator()->getOperand(0));
      })
      .Case([&](scf::ForOp loop) { return isMeaning ? fromTensorLoops(loop, indices) : nullptr; })
      .Default([](Operation *) { return nullptr; });
}

TermRef Reader::element(Value shaped, Indices indices) {
  if (!isMeaning) {
    Term term = *read(shaped, indices);
    for (auto [size, index] : llvm::zip(cast<ShapedType>(shaped.getType()).getShape(), indices))
      term.mayTrap |= size < 0 || !Interval{0, size - 1}.holds(formula.rangeOf(index));
    return finish(std::move(term));
  }
  if (auto own = carried.find(shaped); own != carried.end())
    return own->second.second && own->second.first == indices
               ? own->second.second
               : opaque(shaped.getType(), "a read of what another iteration writes");
  if (func::FuncOp load = loads.lookup(shaped))
    shaped = load.front().getTerminator()->getOperand(0);
  Operation *op = shaped.getDefiningOp();
  if (op) {
    TermRef term = produced(shaped, indices);
    return term ? term : opaque(shaped.getType(), "'" + op->getName().getStringRef() + "'");
  }
  for (auto [dimension, index] : llvm::enumerate(indices))
    require(index, sizeOf(shaped, dimension));
  return read(shaped, indices);
}

TermRef Reader::open(const Term &read) {
  return read.kind == Term::Read && !read.constant ? produced(read.source, read.indices) : nullptr;
}

std::string Reader::readOp(linalg::LinalgOp op) {
  SmallVector<int64_t> extents = op.getStaticLoopRanges();
  if (op.hasDynamicShape())
    return "its shapes are dynamic; give it static ones, or tile it by sizes that divide its loops";
  if (op.getNumDpsInits() != 1)
    return "it has several results; give each an op of its own";
  if (!isTractable(extents))
    return "it has no iterations, or too many; give each loop from 1 to 2^29";
  if (!llvm::all_of(op.getBlock()->without_terminator(),
                    [](Operation &inner) { return isMemoryEffectFree(&inner); }))
    return "its body has side effects";
  OpOperand *output = op.getDpsInitOperand(0);
  AffineMap map = op.getMatchingIndexingMap(output);
  int64_t written = 1;
  SmallVector<Linear> loops;
  for (auto [loop, extent] : llvm::enumerate(extents)) {
    bool isOutput = map.isFunctionOfDim(loop);
    loops.push_back(addLoop(isOutput ? Variable::Output : Variable::Reduction, extent));
    written *= isOutput ? extent : 1;
  }
  if (!map.isProjectedPermutation(/*allowZeroInResults=*/true) ||
      written != cast<ShapedType>(output->get().getType()).getNumElements())
    return llvm::formatv("it writes its result through {0}; index it by plain loops", map);
  for (AffineExpr position : map.getResults())
    formula.position.push_back(Linear::of(position, loops, loops.size()).value_or(Linear()));
  bool reduces = !formula.loops(Variable::Reduction).empty();
  formula.step = body(op, loops, reduces);
  formula.start = reduces ? read(output->get(), formula.position) : nullptr;
  return {};
}

/// Reads `c + (0 + a + b + ...)` as a reduction that starts from `c`.
static TermRef startFromAddend(const TermRef &root) {
  for (size_t side = 0; root->commutes && side < 2; ++side) {
    const Term &sum = *root->children[side];
    if (sum.kind != Term::Reduce || sum.children[0]->kind != Term::Constant)
      continue;
    const TermRef &step = sum.children[1];
    if (step->name == root->name && foldedTerm(*step) &&
        isNeutral(*step, sum.children[0]->constant))
      return reduce(root->children[1 - side], step);
  }
  return root;
}

std::string Reader::readMeaning(func::FuncOp meaning, const DenseMap<Value, func::FuncOp> &given) {
  loads = given;
  Value result = meaning.front().getTerminator()->getOperand(0);
  // The elements keep their order.
  while (auto collapse = result.getDefiningOp<tensor::CollapseShapeOp>())
    result = collapse.getSrc();
  auto type = dyn_cast<RankedTensorType>(result.getType());
  if (type && !isTractable(type.getShape()))
    return "a result that is empty or dynamic";
  for (int64_t extent : type ? type.getShape() : ArrayRef<int64_t>())
    formula.position.push_back(addLoop(Variable::Output, extent));
  TermRef root = startFromAddend(type ? element(result, formula.position) : scalar(result));
  bool reduces = root->kind == Term::Reduce;
  formula.start = reduces ? root->children[0] : nullptr;
  formula.step = reduces ? root->children[1] : root;
  constexpr int64_t mostTerms = 500;
  if (root->size > mostTerms)
    return llvm::formatv("more than {0} operations for one element", mostTerms);
  std::string obstacle;
  forEachTerm(root, [&](const TermRef &term) {
    if (term->kind == Term::Opaque && obstacle.empty())
      obstacle = term->name;
    if (term->kind == Term::Reduce && term != root)
      obstacle = "work after a reduction, or two reductions";
  });
  return obstacle;
}

} // namespace lockstep::intrinsics
