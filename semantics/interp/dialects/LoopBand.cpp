#include "semantics/interp/dialects/LoopBand.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::affine;

namespace lockstep::interp {

/// A band of this many iterations is preferred to one around it.
static constexpr int64_t manyTrips = 32;

std::optional<ElementAccess> ElementAccess::of(Operation *op) {
  if (!isa<AffineLoadOp, AffineStoreOp, memref::LoadOp, memref::StoreOp, tensor::ExtractOp>(op))
    return std::nullopt;
  bool stores = op->getNumResults() == 0;
  ValueRange operands = op->getOperands().drop_front(1 + stores);
  AffineMap map = AffineMap::getMultiDimIdentityMap(operands.size(), op->getContext());
  if (auto load = dyn_cast<AffineLoadOp>(op))
    map = load.getMap();
  if (auto store = dyn_cast<AffineStoreOp>(op))
    map = store.getMap();
  return ElementAccess{op->getOperand(stores), stores ? op->getOperand(0) : op->getResult(0),
                       Formula::of(map), operands, stores};
}

void LinearIndex::add(const LinearIndex &other, int64_t factor) {
  constant = int64_t(constant + uint64_t(other.constant) * factor);
  for (auto [value, multiple] : other.terms)
    terms[value] = int64_t(terms[value] + uint64_t(multiple) * factor);
}

static bool isSequential(Operation *op) { return isa<scf::ForOp, AffineForOp>(op); }
static bool isScalar(Type type) { return type.isIntOrIndexOrFloat(); }
static Block &bodyOf(Operation *loop) { return loop->getRegion(0).front(); }

static bool canJoinBand(Operation *op) {
  auto counted = dyn_cast<scf::ForOp>(op);
  return (isSequential(op) || isa<scf::ParallelOp, scf::ForallOp, AffineParallelOp>(op)) &&
         op->getNumResults() == 0 &&
         (!counted || (counted.getInductionVar().getType().isIndex() && !counted.getUnsignedCmp()));
}

bool LoopBand::isOutside(Value value) const {
  return !loops.front()->isAncestor(value.getParentBlock()->getParentOp());
}

std::optional<LinearIndex> LoopBand::linearOf(Value value) const {
  if (auto known = linear.find(value); known != linear.end())
    return known->second;
  if (varies(value) && !llvm::is_contained(counters, value))
    return std::nullopt;
  LinearIndex index;
  auto constant = value.getDefiningOp<arith::ConstantOp>();
  if (auto integer = constant ? dyn_cast<IntegerAttr>(constant.getValue()) : nullptr)
    index.constant = integer.getInt();
  else
    index.terms[value] = 1;
  return index;
}

std::optional<LinearIndex> LoopBand::linearOf(const Formula &formula, ValueRange operands) const {
  if (!formula.nonlinear.empty())
    return std::nullopt;
  LinearIndex sum{formula.constant};
  for (Formula::Term term : formula.terms) {
    std::optional<LinearIndex> part = linearOf(operands[term.input]);
    if (!part)
      return std::nullopt;
    sum.add(*part, term.factor);
  }
  return sum;
}

void LoopBand::noteIfLinear(Operation *op) {
  std::optional<LinearIndex> sum;
  if (auto apply = dyn_cast<AffineApplyOp>(op)) {
    sum = linearOf(Formula::of(apply.getMap())[0], op->getOperands());
  } else if (isa<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op) &&
             op->getResult(0).getType().isIndex() &&
             !cast<arith::ArithIntegerOverflowFlagsInterface>(op).hasNoUnsignedWrap()) {
    std::optional<LinearIndex> a = linearOf(op->getOperand(0));
    std::optional<LinearIndex> b = linearOf(op->getOperand(1));
    if (!a || !b)
      return;
    if (!isa<arith::MulIOp>(op))
      sum.emplace(*a).add(*b, isa<arith::AddIOp>(op) ? 1 : -1);
    else if (a->terms.empty())
      sum.emplace().add(*b, a->constant);
    else if (b->terms.empty())
      sum.emplace().add(*a, b->constant);
  }
  if (sum)
    linear[op->getResult(0)] = *sum;
}

bool LoopBand::scan(Block &block) {
  auto isVarying = [&](Value value) { return varies(value); };
  for (Operation &op : block.without_terminator()) {
    if (!llvm::all_of(op.getResultTypes(), isScalar))
      return false;
    if (isSequential(&op)) {
      auto loop = cast<LoopLikeOpInterface>(op);
      if (llvm::any_of(op.getOperands().drop_back(op.getNumResults()), isVarying))
        return false;
      varying.insert_range(loop.getRegionIterArgs());
      varying.insert_range(op.getResults());
      if (!scan(bodyOf(&op)))
        return false;
      continue;
    }
    bool differs = llvm::any_of(op.getOperands(), isVarying);
    if (std::optional<ElementAccess> access = ElementAccess::of(&op)) {
      if (!isScalar(access->value.getType()))
        return false;
      (access->stores ? written : read).insert(access->memory);
      accesses.push_back(std::move(*access));
    } else if (op.getNumRegions() || !isMemoryEffectFree(&op) ||
               (differs && !isa<AffineApplyOp>(op) && arithmeticNameOf(&op).empty())) {
      return false;
    }
    noteIfLinear(&op);
    if (differs)
      varying.insert_range(op.getResults());
  }
  return true;
}

bool LoopBand::separates(Value counter, Value memory) const {
  return llvm::any_of(llvm::seq(shapeOf(memory.getType()).size()), [&](size_t dimension) {
    std::optional<LinearIndex> common;
    for (const ElementAccess &access : accesses) {
      if (access.memory != memory)
        continue;
      std::optional<LinearIndex> index = linearOf(access.indices[dimension], access.operands);
      // A greater factor might wrap around to an index that another iteration has.
      if (!index || index->terms.lookup(counter) == 0 ||
          !llvm::isInt<24>(index->terms.lookup(counter)))
        return false;
      for (auto [value, factor] : index->terms)
        if (factor && value != counter && !isOutside(value))
          return false;
      if (!common)
        common = index;
      index->add(*common, -1);
      if (index->constant || llvm::any_of(index->terms, [](auto term) { return term.second; }))
        return false;
    }
    return true;
  });
}

std::optional<LoopBand> LoopBand::find(Operation *loop) {
  LoopBand nest;
  for (Operation *level = loop; level && canJoinBand(level);) {
    if (level != loop && !llvm::all_of(level->getOperands(), [&](Value bound) {
          return nest.isOutside(bound) || bound.getDefiningOp<arith::ConstantOp>();
        }))
      break;
    nest.loops.push_back(level);
    llvm::append_range(nest.counters, bodyOf(level).getArguments());
    auto ops = bodyOf(level).without_terminator();
    auto first = llvm::find_if_not(ops, llvm::IsaPred<arith::ConstantOp>);
    level = first != ops.end() && std::next(first) == ops.end() ? &*first : nullptr;
  }
  for (; !nest.loops.empty(); nest.loops.pop_back()) {
    LoopBand band = nest;
    band.varying.insert_range(band.counters);
    Block &body = bodyOf(band.loops.back());
    if (band.scan(body) && !band.counters.empty() && llvm::all_of(band.written, [&](Value memory) {
          return llvm::all_of(band.counters,
                              [&](Value counter) { return band.separates(counter, memory); });
        }))
      return band;
    nest.counters.pop_back_n(body.getNumArguments());
  }
  return std::nullopt;
}

/// Whether the loop, or one inside it, starts a band that is not known to be short.
bool LoopBand::hasLongBand(Operation *loop) {
  auto isLong = [](Operation *level) {
    auto counted = cast<LoopLikeOpInterface>(level);
    auto bound = [](std::optional<OpFoldResult> value) {
      return value ? getConstantIntValue(*value) : std::nullopt;
    };
    std::optional<int64_t> lower = bound(counted.getSingleLowerBound());
    std::optional<int64_t> upper = bound(counted.getSingleUpperBound());
    return !lower || !upper || *upper / manyTrips > *lower / manyTrips;
  };
  if (std::optional<LoopBand> band = find(loop); band && llvm::any_of(band->loops, isLong))
    return true;
  return llvm::any_of(bodyOf(loop),
                      [](Operation &inner) { return isSequential(&inner) && hasLongBand(&inner); });
}

std::optional<LoopBand> LoopBand::choose(Operation *loop) {
  std::optional<LoopBand> band = find(loop);
  // Inner loops tend to run along memory. But a parallel band saves watching for races.
  if (band && llvm::all_of(band->loops, isSequential)) {
    auto inner =
        llvm::make_filter_range(llvm::make_pointer_range(bodyOf(band->loops.back())), isSequential);
    if (!inner.empty() && llvm::all_of(inner, hasLongBand))
      return std::nullopt;
  }
  return band;
}

} // namespace lockstep::interp
