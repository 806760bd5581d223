#include "compiler/hardware/parts/Segments.h"

#include "semantics/ir/dataflow/Channels.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace lockstep::hardware {

static SetVector<Value> valuesUsedBy(Operation *op) {
  SetVector<Value> used(llvm::from_range, op->getOperands());
  getUsedValuesDefinedAbove(op->getRegions(), used);
  return used;
}

static bool isConstantTensor(Operation *op) {
  return isa<arith::ConstantOp>(op) && isa<RankedTensorType>(op->getResult(0).getType());
}

Work::Work(func::FuncOp function, ValueRange sizes) : function(function) {
  auto isData = [&](Value value) {
    return isa<BlockArgument>(value) ? !llvm::is_contained(sizes, value)
                                     : positions.contains(value.getDefiningOp());
  };
  auto isReturned = [](Operation *op) {
    return llvm::any_of(op->getUsers(), llvm::IsaPred<func::ReturnOp>);
  };
  for (Operation &op : function.front().without_terminator()) {
    llvm::hash_code hash = hashOf(&op);
    hashes[&op] = hash;
    if (llvm::none_of(valuesUsedBy(&op), isData) && !isReturned(&op))
      continue;
    positions[&op] = ops.size();
    ops.push_back(&op);
  }
}

/// Of the op with all that is repeated for it.
llvm::hash_code Work::hashOf(Operation *op) {
  llvm::hash_code hash = llvm::hash_combine_range(op->getResultTypes());
  if (isConstantTensor(op))
    return hash;
  op->walk([&](Operation *inner) {
    hash = llvm::hash_combine(hash, inner->getName(), inner->getAttrDictionary());
  });
  for (Value value : valuesUsedBy(op)) {
    Operation *source = value.getDefiningOp();
    hash = llvm::hash_combine(hash, value.getType(),
                              source && !positions.contains(source) ? hashes.at(source)
                                                                    : llvm::hash_code(0));
  }
  return hash;
}

size_t Work::lastUse(Value value) const {
  size_t last = 0;
  for (Operation *user : value.getUsers())
    last = std::max(
        last, positions.lookup_or(value.getParentBlock()->findAncestorOpInBlock(*user), size()));
  return last;
}

int64_t Work::bitsAcross(size_t position) const {
  int64_t bits = 0;
  for (Operation *op : ArrayRef(ops).take_front(position))
    for (Value result : op->getResults())
      if (size_t last = lastUse(result); last >= position && last < size())
        bits += dataflow::tokenBits(result.getType());
  return bits;
}

Draft Work::copy(Segment segment, ArrayRef<std::pair<size_t, unsigned>> results) const {
  ImplicitLocOpBuilder builder(func::FuncOp(function).getLoc(), function->getContext());
  Draft draft{func::FuncOp::create(builder, "part", builder.getFunctionType({}, {}))};
  Block *body = draft.function->addEntryBlock();
  builder.setInsertionPointToEnd(body);
  IRMapping data;
  auto takeArgument = [&](Value value) {
    draft.inputs.push_back(value);
    return body->addArgument(value.getType(), value.getLoc());
  };
  for (Operation *op : ArrayRef(ops).slice(segment.first, segment.end - segment.first)) {
    // Each op has its own constants, since two may be equal in one layer and differ in the next.
    IRMapping own;
    std::function<void(Value)> provide = [&](Value value) {
      Operation *source = value.getDefiningOp();
      if (own.contains(value))
        return;
      if (!source || positions.contains(source)) {
        if (!data.contains(value))
          data.map(value, takeArgument(value));
        own.map(value, data.lookup(value));
      } else if (isConstantTensor(source)) {
        own.map(value, takeArgument(value));
      } else {
        llvm::for_each(valuesUsedBy(source), provide);
        builder.clone(*source, own);
      }
    };
    llvm::for_each(valuesUsedBy(op), provide);
    data.map(op->getResults(), builder.clone(*op, own)->getResults());
  }
  SmallVector<Value> returned;
  for (auto [offset, number] : results) {
    draft.outputs.push_back(ops[segment.first + offset]->getResult(number));
    returned.push_back(data.lookup(draft.outputs.back()));
  }
  func::ReturnOp::create(builder, returned);
  draft.function->setType(builder.getFunctionType(body->getArgumentTypes(), ValueRange(returned)));
  return draft;
}

std::vector<Draft> Work::draft(ArrayRef<Segment> alike) const {
  SmallVector<std::pair<size_t, unsigned>> results;
  for (size_t offset = 0; offset < alike.front().end - alike.front().first; ++offset)
    for (unsigned number : llvm::seq(ops[alike.front().first + offset]->getNumResults()))
      if (llvm::any_of(alike, [&](Segment segment) {
            return lastUse(ops[segment.first + offset]->getResult(number)) >= segment.end;
          }))
        results.emplace_back(offset, number);
  std::vector<Draft> drafts;
  for (Segment segment : alike)
    drafts.push_back(copy(segment, results));
  return drafts;
}

bool Work::areAlike(ArrayRef<Segment> segments) const {
  std::vector<Draft> drafts = draft(segments);
  auto isConstant = [](Value value) { return matchPattern(value, m_Constant()); };
  return llvm::all_of(drafts, [&](Draft &each) {
    return OperationEquivalence::isEquivalentTo(*drafts.front().function, *each.function,
                                                OperationEquivalence::IgnoreLocations) &&
           llvm::all_of_zip(drafts.front().inputs, each.inputs,
                            [&](Value a, Value b) { return isConstant(a) == isConstant(b); });
  });
}

static bool isProduct(Operation *op) {
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  return structured && structured.getNumDpsInputs() > 1 && structured.getNumReductionLoops() > 0;
}

namespace {

/// Ops that repeat with a period, the last time perhaps in part.
struct Stretch {
  Segment all;
  size_t period = 1;

  size_t count() const { return (all.end - all.first) / period; }
  size_t saved() const { return (count() - 1) * period; }
};

} // namespace

SmallVector<Segment> Work::findRepeats(Segment within) const {
  auto own = llvm::map_to_vector(ops, [&](Operation *op) { return hashes.at(op); });
  std::vector<Stretch> stretches;
  for (size_t period = 1; 2 * period <= within.end - within.first; ++period)
    for (size_t first = within.first, next = first; next + period <= within.end; ++next) {
      if (next + period < within.end && own[next] == own[next + period])
        continue;
      if (next - first >= period && llvm::any_of(ArrayRef(ops).slice(first, period), isProduct))
        stretches.push_back({{first, next + period}, period});
      first = next + 1;
    }
  llvm::sort(stretches, [](const Stretch &a, const Stretch &b) {
    return std::tuple(b.saved(), a.period, a.all.first) <
           std::tuple(a.saved(), b.period, b.all.first);
  });

  constexpr size_t mostTried = 16;
  for (const Stretch &stretch : ArrayRef(stretches).take_front(mostTried)) {
    // What is left over lets the cuts move, and they are best where least goes through memory.
    size_t length = stretch.count() * stretch.period;
    SmallVector<std::tuple<int64_t, bool, size_t>> starts;
    for (size_t first = stretch.all.first; first + length <= stretch.all.end; ++first)
      starts.emplace_back(bitsAcross(first + stretch.period),
                          first != within.first && first + length != within.end, first);
    llvm::sort(starts);
    SmallVector<Segment> segments;
    for (size_t first = std::get<2>(starts.front()); segments.size() < stretch.count();
         first += stretch.period)
      segments.push_back({first, first + stretch.period});
    // The first layer may be wired otherwise than those that follow one.
    for (ArrayRef<Segment> tried : {ArrayRef(segments), ArrayRef(segments).drop_front()})
      if (tried.size() > 1 && areAlike(tried))
        return SmallVector<Segment>(tried);
  }
  return {};
}

} // namespace lockstep::hardware
