// The vector ops that combine lanes. Terms join the accumulator one by one, in row-major order.
#include "semantics/interp/arithmetic/Exactness.h"
#include "semantics/interp/dialects/Vectors.h"

using namespace mlir;
using namespace mlir::vector;

namespace lockstep::interp {

static constexpr int64_t pointLimit = 1 << 22;

static std::string combinerName(CombiningKind kind, Type element) {
  std::string name = stringifyCombiningKind(kind).str();
  if (name.size() <= 3)
    name += isa<FloatType>(element) ? 'f' : 'i';
  return name;
}

Attribute neutralOf(StringRef name, Type element) {
  if (auto real = dyn_cast<FloatType>(element)) {
    if (name.ends_with("numf"))
      return FloatAttr::get(real, NAN);
    if (name.ends_with("imumf"))
      return FloatAttr::get(real, name == "minimumf" ? HUGE_VAL : -HUGE_VAL);
    return FloatAttr::get(real, name == "mulf" ? 1.0 : -0.0);
  }
  unsigned bits = Format::of(element).bits;
  if (name == "minsi" || name == "maxsi")
    return IntegerAttr::get(element, name == "minsi" ? APInt::getSignedMaxValue(bits)
                                                     : APInt::getSignedMinValue(bits));
  if (name == "andi" || name == "minui")
    return IntegerAttr::get(element, APInt::getAllOnes(bits));
  return IntegerAttr::get(element, APInt(bits, name == "muli"));
}

namespace {
/// A loop nest that combines one factor, or the product of two, into a result.
struct Fold {
  using Loops = SmallVector<unsigned>;
  struct Factor {
    Value value;
    Loops loops; ///< The loop along each of its dimensions.
  };

  Extents trips;
  Loops resultLoops;
  SmallVector<Factor, 2> factors;
  CombiningKind kind = CombiningKind::ADD;
  bool isFused = false;

  void decode(Decoder &d, Value result, Value start, Value mask) const;
};
} // namespace

static Type withElement(Type type, Type element) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.clone(element) : element;
}

static Fold::Loops firstLoops(size_t count) { return llvm::to_vector(llvm::seq<unsigned>(count)); }

void Fold::decode(Decoder &d, Value result, Value start, Value mask) const {
  if (elementCount(trips) > pointLimit)
    return d.machine.fail(ProblemKind::Limit, "the vectors are too large for the interpreter",
                          result.getDefiningOp());
  Type type = result.getType();
  Type element = getElementTypeOrSelf(type);
  bool onFloats = isa<FloatType>(element);

  // Every step reuses the same few registers, each of the result's shape.
  llvm::SmallDenseMap<unsigned, Reg> temporaries;
  auto temporary = [&](unsigned number, Type lane) {
    auto [entry, isNew] = temporaries.try_emplace(number);
    if (isNew)
      entry->second = d.scratch(withElement(type, lane));
    return entry->second;
  };
  auto compute = [&](StringRef name, unsigned number, ArrayRef<Reg> from, Type first) {
    SmallVector<Type> types(from.size(), element);
    types[0] = first;
    std::optional<Arithmetic> operation = arithmeticOf(d, name, element, types);
    if (operation && !mask)
      watchOverflows(d.machine, *operation, name, d.current);
    emitArithmetic(d, operation, temporary(number, element), from);
    return temporary(number, element);
  };
  Extents point(trips.size(), 0);
  auto gather = [&](const Factor &factor, unsigned number) {
    Type lane = getElementTypeOrSelf(factor.value);
    emitLanes(d, temporary(number, lane), withElement(type, lane), [&](ArrayRef<int64_t> at) {
      Extents full = point;
      for (auto [loop, index] : llvm::zip(resultLoops, at))
        full[loop] = index;
      int64_t position = 0;
      for (unsigned loop : factor.loops)
        position = position * trips[loop] + full[loop];
      return LaneOf{d.reg(factor.value), position};
    });
    return temporary(number, lane);
  };
  enum : uint8_t { Gathered = 0, Widened = 2, Product = 4, MaskLanes, Unmasked, Sums };

  Reg sum = d.reg(start);
  if (!start && mask) {
    Reg neutral = d.constant(neutralOf(combinerName(kind, element), element), element);
    emitLanes(d, sum = d.scratch(type), type, [&](ArrayRef<int64_t>) { return LaneOf{neutral}; });
  }
  Extents steps = trips;
  for (unsigned loop : resultLoops)
    steps[loop] = 1;
  unsigned turn = 0;
  do {
    Regs terms;
    for (auto [n, factor] : llvm::enumerate(factors)) {
      terms.push_back(gather(factor, Gathered + n));
      if (Type lane = getElementTypeOrSelf(factor.value); lane != element)
        terms[n] = compute(onFloats ? "extf" : "extsi", Widened + n, terms[n], lane);
    }
    unsigned next = Sums + (turn ^= 1);
    bool fuses = isFused && onFloats && kind == CombiningKind::ADD && sum.bytes;
    if (terms.size() == 2 && !fuses)
      terms = {compute(onFloats ? "mulf" : "muli", Product, terms, element)};
    if (!sum.bytes) {
      d.emitMove(sum = temporary(next, element), terms[0]);
      continue;
    }
    terms.push_back(sum);
    Reg combined = compute(fuses ? "fma" : combinerName(kind, element), mask ? Unmasked : next,
                           terms, element);
    if (mask)
      combined = compute("select", next,
                         {gather({mask, firstLoops(trips.size())}, MaskLanes), combined, sum},
                         getElementTypeOrSelf(mask));
    sum = combined;
  } while (advance(point, steps) && !d.machine.failed());
  d.bind(result, sum);
}

void decodeReduction(Decoder &d, Value result, CombiningKind kind, Value vector, Value start,
                     Value mask) {
  Extents trips(shapeOf(vector.getType()));
  Fold{trips, {}, {{vector, firstLoops(trips.size())}}, kind}.decode(d, result, start, mask);
}

static void decodeMultiReduction(Decoder &d, MultiDimReductionOp op, Value mask) {
  Fold fold{Extents(op.getSourceVectorType().getShape())};
  fold.kind = op.getKind();
  fold.factors.push_back({op.getSource(), firstLoops(fold.trips.size())});
  for (unsigned loop = 0; loop < fold.trips.size(); ++loop)
    if (!op.isReducedDim(loop))
      fold.resultLoops.push_back(loop);
  fold.decode(d, op, op.getAcc(), mask);
}

static void decodeContraction(Decoder &d, ContractionOp op, Value mask) {
  Fold fold{Extents(op.getIteratorTypes().size(), 1)};
  fold.kind = op.getKind();
  for (auto [value, map] : llvm::zip(op->getOperands(), op.getIndexingMapsArray())) {
    Fold::Factor factor{value};
    for (auto [dimension, size] : llvm::enumerate(shapeOf(value.getType()))) {
      factor.loops.push_back(map.getDimPosition(dimension));
      fold.trips[factor.loops.back()] = size;
    }
    fold.factors.push_back(factor);
  }
  fold.resultLoops = fold.factors.pop_back_val().loops;
  fold.decode(d, op, op.getAcc(), mask);
}

static void decodeOuterProduct(Decoder &d, OuterProductOp op, Value mask) {
  Extents trips(op.getResultVectorType().getShape());
  Fold::Loops right = trips.size() == 2 ? Fold::Loops{1} : Fold::Loops{};
  Fold{trips,
       firstLoops(trips.size()),
       {{op.getLhs(), {0}}, {op.getRhs(), right}},
       op.getKind(),
       true}
      .decode(d, op, op.getAcc(), mask);
}

/// An inclusive scan does not use the initial value.
static void decodeScan(Decoder &d, ScanOp op) {
  VectorType type = op.getSourceType();
  VectorType sliceType = op.getInitialValueType();
  auto axis = int64_t(op.getReductionDim());
  int64_t length = type.getDimSize(axis);
  int64_t inner = elementCount(type.getShape().drop_front(axis + 1));
  auto slice = [&](int64_t index) {
    Reg reg = d.scratch(sliceType);
    int64_t lane = -1;
    emitLanes(d, reg, sliceType, [&](ArrayRef<int64_t>) {
      ++lane;
      return LaneOf{d.reg(op.getSource()), (lane / inner * length + index) * inner + lane % inner};
    });
    return reg;
  };
  std::optional<Arithmetic> combine = arithmeticOf(
      d, combinerName(op.getKind(), type.getElementType()), sliceType, {sliceType, sliceType});
  std::vector<Reg> sums{op.getInclusive() ? slice(0) : d.reg(op.getInitialValue())};
  for (int64_t i = 1; i < length; ++i) {
    sums.push_back(d.scratch(sliceType));
    emitArithmetic(d, combine, sums[i], {sums[i - 1], slice(op.getInclusive() ? i : i - 1)});
  }
  int64_t lane = -1;
  emitLanes(d, d.reg(op.getDest()), type, [&](ArrayRef<int64_t> point) {
    ++lane;
    return LaneOf{sums[point[axis]], lane / inner / length * inner + lane % inner};
  });
  d.emitMove(d.reg(op.getAccumulatedValue()), sums.back());
}

bool decodeFold(Decoder &d, Operation *op, Value mask) {
  if (auto reduction = dyn_cast<ReductionOp>(op))
    decodeReduction(d, reduction, reduction.getKind(), reduction.getVector(), reduction.getAcc(),
                    mask);
  else if (auto multiple = dyn_cast<MultiDimReductionOp>(op))
    decodeMultiReduction(d, multiple, mask);
  else if (auto contraction = dyn_cast<ContractionOp>(op))
    decodeContraction(d, contraction, mask);
  else if (auto product = dyn_cast<OuterProductOp>(op))
    decodeOuterProduct(d, product, mask);
  else
    return false;
  return true;
}

void addVectorReductionOps(OpTable &table) {
  table.add(decodeScan);
  for (StringRef name :
       {"vector.reduction", "vector.multi_reduction", "vector.contract", "vector.outerproduct"})
    table.add(name, [](Decoder &d, Operation *op) { decodeFold(d, op, {}); });
}

} // namespace lockstep::interp
