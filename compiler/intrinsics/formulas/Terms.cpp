#include "compiler/intrinsics/formulas/Terms.h"

#include "compiler/Passes.h"
#include "semantics/ir/Tensor.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace lockstep::intrinsics {

TermRef TermBuilder::finish(Term term) {
  for (const TermRef &child : term.children) {
    term.mayTrap |= child->mayTrap;
    term.usesAccumulator |= child->usesAccumulator && term.kind != Term::Reduce;
    term.size = std::min(largestNumber, term.size + child->size);
  }
  return std::make_shared<Term>(std::move(term));
}

TermRef TermBuilder::constant(TypedAttr value) {
  return finish({.kind = Term::Constant, .type = value.getType(), .constant = value});
}

TermRef TermBuilder::opaque(Type type, const Twine &what) {
  return finish({.type = getElementTypeOrSelf(type), .name = what.str()});
}

TermRef TermBuilder::read(Value source, ArrayRef<Linear> indices) {
  return finish({.kind = Term::Read,
                 .type = getElementTypeOrSelf(source),
                 .source = source,
                 .indices = SmallVector<Linear, 2>(indices)});
}

TermRef TermBuilder::accumulator(Type type) {
  return finish({.kind = Term::Accumulator, .type = type, .usesAccumulator = true});
}

TermRef TermBuilder::index(Type type, const Linear &value) {
  return finish({.kind = Term::Index, .type = type, .indices = {value}});
}

static TermRef applied(StringRef name, Type type, ArrayRef<TermRef> children, bool commutes) {
  return TermBuilder::finish({.kind = Term::Apply,
                              .type = type,
                              .name = name.str(),
                              .attributes = DictionaryAttr::get(type.getContext()),
                              .children = SmallVector<TermRef, 2>(children),
                              .commutes = commutes});
}

TermRef TermBuilder::select(const TermRef &condition, const TermRef &then,
                            const TermRef &otherwise) {
  return applied(arith::SelectOp::getOperationName(), then->type, {condition, then, otherwise},
                 /*commutes=*/false);
}

/// The values that a loop's counter takes, if `value` is one with constant bounds.
static std::optional<Interval> counterRange(Value value) {
  auto loop = dyn_cast<LoopLikeOpInterface>(value.getParentBlock()->getParentOp());
  auto counters = loop ? loop.getLoopInductionVars() : std::nullopt;
  auto lows = counters ? loop.getLoopLowerBounds() : std::nullopt;
  auto ends = counters ? loop.getLoopUpperBounds() : std::nullopt;
  auto steps = counters ? loop.getLoopSteps() : std::nullopt;
  if (!counters || !lows || !ends || !steps)
    return std::nullopt;
  for (auto [counter, first, last, stride] : llvm::zip(*counters, *lows, *ends, *steps)) {
    std::optional<int64_t> low = getConstantIntValue(first);
    std::optional<int64_t> end = getConstantIntValue(last);
    int64_t step = getConstantIntValue(stride).value_or(0);
    if (counter == value && low && end && step > 0 && -largestNumber < *low && *low < *end &&
        *end < largestNumber)
      return Interval{*low, *low + (*end - 1 - *low) / step * step};
  }
  return std::nullopt;
}

static Linear findOrAdd(Formula &formula, const Variable &wanted) {
  auto found = llvm::find_if(formula.variables, [&](const Variable &variable) {
    return variable.kind == wanted.kind && variable.value == wanted.value &&
           variable.dimension == wanted.dimension;
  });
  return Linear::variable(found == formula.variables.end() ? formula.add(wanted)
                                                           : found - formula.variables.begin());
}

Linear TermBuilder::outside(Value value) {
  Interval any{-largestNumber, largestNumber};
  return findOrAdd(formula, {Variable::Outside, counterRange(value).value_or(any), value});
}

Linear TermBuilder::sizeOf(Value shaped, unsigned dimension) {
  int64_t size = cast<ShapedType>(shaped.getType()).getDimSize(dimension);
  if (!ShapedType::isDynamic(size))
    return {size};
  return findOrAdd(formula, {Variable::Size, {1, largestNumber}, shaped, dimension});
}

/// Narrower integers may wrap where indices do not.
static bool holdsIndices(Type type) { return type.isIntOrIndex() && elementBits(type) >= 32; }

std::optional<Linear> TermBuilder::asLinear(const Term &term) {
  if (!holdsIndices(term.type))
    return std::nullopt;
  if (term.kind == Term::Index)
    return term.indices.front();
  if (term.kind == Term::Read && isMeaning && !isa<ShapedType>(term.source.getType()))
    return outside(term.source);
  if (term.kind != Term::Constant)
    return std::nullopt;
  Linear number{cast<IntegerAttr>(term.constant).getValue().trySExtValue().value_or(INT64_MAX)};
  return number.isModest() ? std::optional(number) : std::nullopt;
}

bool TermBuilder::isKnown(const Linear &bound) const {
  return formula.rangeOf(bound).low >= 0 || llvm::any_of(assumed, [&](const Linear &known) {
           return formula.rangeOf(bound - known).low >= 0;
         });
}

TermRef TermBuilder::compare(Operation *op, const Linear &left, const Linear &right) {
  using enum arith::CmpIPredicate;
  Type bit = IntegerType::get(op->getContext(), 1);
  auto holds = [&](const Linear &bound) {
    return applied(atLeastZero, bit, index(IndexType::get(op->getContext()), bound), false);
  };
  auto both = [&](const Linear &first, const Linear &second) {
    return applied("arith.andi", bit, {holds(first), holds(second)}, /*commutes=*/true);
  };
  auto either = [&](const Linear &first, const Linear &second) {
    return applied("arith.ori", bit, {holds(first), holds(second)}, /*commutes=*/true);
  };
  Linear excess = left - right;
  Linear one{1};
  arith::CmpIPredicate predicate = cast<arith::CmpIOp>(op).getPredicate();
  if (predicate == eq)
    return both(excess, excess * -1);
  if (predicate == ne)
    return either(excess - one, excess * -1 - one);
  bool isBelow = llvm::is_contained({slt, sle, ult, ule}, predicate);
  bool isStrict = llvm::is_contained({slt, sgt, ult, ugt}, predicate);
  Linear bound = excess * (isBelow ? -1 : 1) - Linear{isStrict ? 1 : 0};
  if (llvm::is_contained({slt, sle, sgt, sge}, predicate) || (isKnown(left) && isKnown(right)))
    return holds(bound);
  // Read as unsigned, a negative index is above every size.
  if (!isKnown(right))
    return nullptr;
  return isBelow ? both(left, bound) : either(left * -1 - one, bound);
}

TermRef TermBuilder::foldIndices(Operation *op, Type type, ArrayRef<TermRef> operands) {
  auto isIndex = [](const TermRef &term) { return term->kind == Term::Index; };
  if (!type.isIndex() && llvm::none_of(operands, isIndex))
    return nullptr;
  if (!isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::IndexCastOp, arith::MaxSIOp,
           arith::MinSIOp, arith::CmpIOp, affine::AffineApplyOp>(op))
    return nullptr;
  SmallVector<Linear> in;
  for (const TermRef &operand : operands) {
    std::optional<Linear> form = asLinear(*operand);
    if (!form)
      return nullptr;
    in.push_back(*form);
  }
  if (isa<arith::CmpIOp>(op))
    return compare(op, in[0], in[1]);
  using Folded = std::optional<Linear>;
  auto extreme = [&](unsigned ifFirstIsLarger) -> Folded {
    if (isKnown(in[0] - in[1]))
      return in[ifFirstIsLarger];
    return isKnown(in[1] - in[0]) ? Folded(in[1 - ifFirstIsLarger]) : std::nullopt;
  };
  Folded folded = TypeSwitch<Operation *, Folded>(op)
                      .Case([&](arith::AddIOp) { return in[0] + in[1]; })
                      .Case([&](arith::SubIOp) { return in[0] - in[1]; })
                      .Case([&](arith::MulIOp) -> Folded {
                        unsigned fixed = in[0].isConstant() ? 0 : 1;
                        if (!in[fixed].isConstant())
                          return std::nullopt;
                        return in[1 - fixed] * in[fixed].constant;
                      })
                      .Case([&](arith::MaxSIOp) { return extreme(0); })
                      .Case([&](arith::MinSIOp) { return extreme(1); })
                      .Case([&](affine::AffineApplyOp apply) {
                        AffineMap map = apply.getMap();
                        return Linear::of(map.getResult(0), in, map.getNumDims());
                      })
                      .Default([&](Operation *) { return in[0]; });
  if (!folded || !folded->isModest() || !holdsIndices(type))
    return nullptr;
  bool mayWrap = !isMeaning && elementBits(type) < 64 &&
                 !Interval{INT32_MIN, INT32_MAX}.holds(formula.rangeOf(*folded));
  return mayWrap ? nullptr : index(type, *folded);
}

/// Writes `a > b` as `b < a`.
static void orientComparison(Operation *op, NamedAttrList &attributes, Term &term) {
  StringRef name;
  if (auto integers = dyn_cast<arith::CmpIOp>(op))
    name = stringifyEnum(integers.getPredicate());
  else if (auto floats = dyn_cast<arith::CmpFOp>(op))
    name = stringifyEnum(floats.getPredicate());
  term.commutes |= name.ends_with("eq") || name.ends_with("ne");
  if (!name.ends_with("gt") && !name.ends_with("ge"))
    return;
  std::string mirrored = name.str();
  mirrored[1] = 'l';
  std::swap(term.children[0], term.children[1]);
  int64_t predicate = 0;
  if (auto integers = arith::symbolizeCmpIPredicate(mirrored); integers && isa<arith::CmpIOp>(op))
    predicate = static_cast<int64_t>(*integers);
  else if (auto floats = arith::symbolizeCmpFPredicate(mirrored))
    predicate = static_cast<int64_t>(*floats);
  attributes.set("predicate", Builder(op).getI64IntegerAttr(predicate));
}

TermRef TermBuilder::apply(Operation *op, ArrayRef<TermRef> operands) {
  Type type = getElementTypeOrSelf(op->getResult(0));
  if (TermRef folded = foldIndices(op, type, operands))
    return folded;
  if (!OpTrait::hasElementwiseMappableTraits(op) || op->getNumResults() != 1)
    return opaque(type, "'" + op->getName().getStringRef() + "'");
  if (isa<math::FmaOp>(op)) {
    Term sum = *applied("arith.addf", type,
                        {applied("arith.mulf", type, operands.take_front(2), true), operands[2]},
                        /*commutes=*/true);
    sum.isFused = true;
    return std::make_shared<Term>(std::move(sum));
  }
  Term term{.kind = Term::Apply,
            .type = type,
            .name = op->getName().getStringRef().str(),
            .children = SmallVector<TermRef, 2>(operands),
            .commutes = op->hasTrait<OpTrait::IsCommutative>() && operands.size() == 2,
            .mayTrap = !isSpeculatable(op)};
  // Two extensions in a row are one.
  if (isa<arith::ExtSIOp, arith::ExtUIOp, arith::ExtFOp>(op) && operands[0]->name == term.name)
    term.children = operands[0]->children;
  NamedAttrList attributes(dyn_cast_if_present<DictionaryAttr>(op->getPropertiesAsAttribute()));
  attributes.erase("fastmath");
  if (auto flags = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op);
      flags && !flags.hasNoSignedWrap() && !flags.hasNoUnsignedWrap())
    attributes.erase(flags.getIntegerOverflowAttrName());
  orientComparison(op, attributes, term);
  term.attributes = attributes.getDictionary(op->getContext());
  return finish(std::move(term));
}

std::optional<std::vector<Linear>> TermBuilder::boundsOf(const Term &condition, bool value) {
  if (condition.kind != Term::Apply || condition.size > 256)
    return std::nullopt;
  if (condition.name == atLeastZero) {
    const Linear &bound = condition.children[0]->indices.front();
    return std::vector{value ? bound : bound * -1 - Linear{1}};
  }
  if (condition.name == "arith.xori" && condition.children[1]->kind == Term::Constant)
    return boundsOf(*condition.children[0],
                    value ==
                        cast<IntegerAttr>(condition.children[1]->constant).getValue().isZero());
  if (condition.name != (value ? "arith.andi" : "arith.ori"))
    return std::nullopt;
  auto all = boundsOf(*condition.children[0], value);
  auto rest = boundsOf(*condition.children[1], value);
  if (!all || !rest)
    return std::nullopt;
  llvm::append_range(*all, *rest);
  return all;
}

TermRef TermBuilder::pad(const TermRef &inside, ArrayRef<Linear> bounds, const TermRef &outside) {
  if (outside->kind != Term::Constant)
    return nullptr;
  // An extension gives zero for zero, so it may as well come after the padding.
  if (inside->kind == Term::Apply && StringRef(inside->name).starts_with("arith.ext") &&
      outside->constant == Builder(outside->type.getContext()).getZeroAttr(outside->type)) {
    const TermRef &narrow = inside->children[0];
    Term extension = *inside;
    extension.origin = nullptr;
    extension.children = {pad(
        narrow, bounds, constant(Builder(narrow->type.getContext()).getZeroAttr(narrow->type)))};
    return extension.children[0] ? std::make_shared<Term>(std::move(extension)) : nullptr;
  }
  if (inside->kind != Term::Read || (inside->constant && inside->constant != outside->constant))
    return nullptr;
  Term padded = *inside;
  padded.origin = nullptr;
  padded.constant = outside->constant;
  padded.guards.resize(padded.indices.size());
  for (const Linear &bound : bounds) {
    bool isEdge = formula.rangeOf(bound).low >= 0;
    for (auto [dimension, index, guard] : llvm::enumerate(padded.indices, padded.guards)) {
      Linear room = sizeOf(padded.source, dimension) - Linear{1} - index;
      guard = {guard[0] || bound == index, guard[1] || bound == room};
      isEdge |= bound == index || bound == room;
    }
    if (!isEdge)
      return nullptr;
  }
  return std::make_shared<Term>(std::move(padded));
}

} // namespace lockstep::intrinsics
