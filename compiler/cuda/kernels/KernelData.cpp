// A kernel's data: lanes, loads, stores and the ops' bodies.
#include "compiler/Passes.h"
#include "compiler/cuda/kernels/Kernel.h"
#include "semantics/ir/Tensor.h"

#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace lockstep::cuda {

static Type withLanes(Type element, int64_t lanes) {
  return lanes == 1 ? element : VectorType::get(lanes, element);
}

static int64_t lanesOf(Value value) {
  auto vector = dyn_cast<VectorType>(value.getType());
  return vector ? vector.getNumElements() : 1;
}

Value Kernel::splat(TypedAttr value, int64_t lanes) {
  if (lanes > 1)
    value = DenseElementsAttr::get(VectorType::get(lanes, value.getType()), Attribute(value));
  return arith::ConstantOp::create(builder, value);
}

Value Kernel::spread(Value scalar, int64_t lanes) {
  if (TypedAttr known; matchPattern(scalar, m_Constant(&known)))
    return splat(known, lanes);
  return lanes == 1
             ? scalar
             : vector::BroadcastOp::create(builder, withLanes(scalar.getType(), lanes), scalar);
}

Value Kernel::pick(Value value, ArrayRef<int64_t> lanes) {
  if (lanesOf(value) == 1)
    return spread(value, std::ssize(lanes));
  if (lanes.size() == 1)
    return vector::ExtractOp::create(builder, value, lanes.front());
  if (llvm::equal(lanes, llvm::seq(lanesOf(value))))
    return value;
  return vector::ShuffleOp::create(builder, value, value, lanes);
}

Value Kernel::join(ArrayRef<Value> parts) {
  if (parts.size() == 1)
    return parts.front();
  int64_t lanes = std::ssize(parts) * lanesOf(parts.front());
  if (SplatElementsAttr known;
      matchPattern(parts.front(), m_Constant(&known)) && llvm::all_of(parts, [&](Value part) {
        Attribute other;
        return matchPattern(part, m_Constant(&other)) && other == known;
      }))
    return splat(cast<TypedAttr>(known.getSplatValue<Attribute>()), lanes);
  if (lanesOf(parts.front()) == 1)
    return vector::FromElementsOp::create(builder, withLanes(parts[0].getType(), lanes), parts);
  Value first = join(parts.take_front(parts.size() / 2));
  return vector::ShuffleOp::create(builder, first, join(parts.drop_front(parts.size() / 2)),
                                   llvm::to_vector(llvm::seq(lanes)));
}

Value Kernel::load(Value buffer, AffineExpr offset, int64_t lanes) {
  if (lanes == 1)
    return memref::LoadOp::create(builder, buffer, valueOf(offset));
  Type element = getElementTypeOrSelf(buffer);
  auto op =
      vector::LoadOp::create(builder, VectorType::get(lanes, element), buffer, valueOf(offset));
  op.setAlignment(lanes * elementBytes(element));
  return op;
}

void Kernel::store(Value value, Value buffer, AffineExpr offset) {
  if (lanesOf(value) == 1)
    memref::StoreOp::create(builder, value, buffer, valueOf(offset));
  else
    vector::StoreOp::create(builder, value, buffer, valueOf(offset))
        .setAlignment(lanesOf(value) * elementBytes(getElementTypeOrSelf(value)));
}

void Kernel::forEachRun(const Access &access, const Lanes &lanes,
                        function_ref<void(const Access &, Indices, int64_t, int64_t)> visit) {
  Access placed = access.at(lanes.loops);
  Access bounded = placed;
  bounded.guards.append(lanes.bounds);
  ranges.extents.front() = lanes.count;
  bool isSameInAllLanes = !ranges.simplify(placed.offset).isFunctionOfDim(0) &&
                          llvm::none_of(bounded.guards, [&](AffineExpr guard) {
                            return ranges.simplify(guard.floorDiv(lanes.count)).isFunctionOfDim(0);
                          });
  int64_t count = isSameInAllLanes ? lanes.count : bounded.lanesAlong(0, ranges, lanes.count);
  ranges.extents.front() = 1;
  for (int64_t first = 0; first < lanes.count; first += count) {
    auto atFirst = [&](AffineExpr index) { return index.replace(lane, constant(first)); };
    visit(access.at(llvm::map_to_vector(lanes.loops, atFirst)),
          llvm::map_to_vector(lanes.bounds, atFirst), first, isSameInAllLanes ? 1 : count);
  }
}

Value Kernel::read(const Access &access, const Lanes &lanes) {
  if (!access.source)
    return nullptr;
  Values runs;
  TypedAttr zero = builder.getZeroAttr(access.element);
  forEachRun(access, lanes, [&](const Access &run, Indices bounds, int64_t, int64_t count) {
    Indices guards = run.guards;
    if (run.filler == zero)
      bounds.append(std::exchange(guards, {}));
    auto fetch = [&] {
      return Values{run.isInMemory() ? load(bufferOf(run.source, true), run.offset, count)
                                     : spread(run.source, count)};
    };
    auto pad = [&] {
      return guards.empty() ? fetch() : where(guards, splat(run.filler, count), fetch);
    };
    runs.push_back(where(bounds, splat(zero, count), pad).front());
  });
  Value all = join(runs);
  return lanesOf(all) == lanes.count ? all : spread(all, lanes.count);
}

Values Kernel::read(ArrayRef<Access> accesses, const Lanes &lanes) {
  return llvm::map_to_vector(accesses, [&](const Access &access) { return read(access, lanes); });
}

Values Kernel::readStarts(const Lanes &lanes) {
  return llvm::map_to_vector(group.starts, [&](const Access &start) {
    if (!start.source)
      return splat(builder.getZeroAttr(start.element), lanes.count);
    bool isUniform = !start.isInMemory() && start.guards.empty();
    return isUniform ? spread(start.source, lanes.count) : read(start, lanes);
  });
}

Values Kernel::compute(linalg::GenericOp op, const Lanes &lanes, ArrayRef<Value> arguments) {
  IRMapping values;
  for (auto [parameter, argument] : llvm::zip(op.getBody()->getArguments(), arguments))
    if (argument)
      values.map(parameter, argument);
  visitUsedValuesDefinedAbove(op->getRegions(), [&](OpOperand *use) {
    if (use->get().getType().isIntOrIndexOrFloat() && !values.contains(use->get()))
      values.map(use->get(), spread(use->get(), lanes.count));
  });
  auto indexOf = [&](linalg::IndexOp index) {
    return join(llvm::map_to_vector(llvm::seq(lanes.count), [&](int64_t each) {
      return valueOf(lanes.loops[index.getDim()].replace(lane, constant(each)));
    }));
  };
  for (Operation &inner : op.getBody()->without_terminator()) {
    if (auto known = dyn_cast<arith::ConstantOp>(inner)) {
      values.map(known.getResult(), splat(known.getValue(), lanes.count));
    } else if (auto index = dyn_cast<linalg::IndexOp>(inner)) {
      values.map(index.getResult(), indexOf(index));
    } else {
      for (Value result : builder.clone(inner, values)->getResults())
        result.setType(withLanes(result.getType(), lanes.count));
    }
  }
  Values results = llvm::map_to_vector(op.getBody()->getTerminator()->getOperands(),
                                       [&](Value result) { return values.lookup(result); });
  // These may lie in regions of the body.
  op.getBody()->walk([&](Operation *original) {
    Operation *copy =
        isa<tensor::ExtractOp, linalg::IndexOp>(original) ? values.lookupOrNull(original) : nullptr;
    if (!copy)
      return;
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPoint(copy);
    auto extract = dyn_cast<tensor::ExtractOp>(copy);
    Value value =
        extract ? memref::LoadOp::create(builder, copy->getLoc(),
                                         bufferOf(extract.getTensor(), false), extract.getIndices())
                : indexOf(cast<linalg::IndexOp>(copy));
    llvm::replace(results, Value(copy->getResult(0)), value);
    copy->getResult(0).replaceAllUsesWith(value);
    copy->erase();
  });
  return results;
}

void Kernel::finish(Values results, const Lanes &lanes) {
  for (const Group::Stage &stage : group.epilogue) {
    Values arguments;
    for (const std::optional<Access> &operand : stage.operands)
      arguments.push_back(operand ? read(*operand, lanes) : results.front());
    Lanes own = lanes;
    own.loops = llvm::map_to_vector(stage.loops,
                                    [&](AffineExpr loop) { return loop.replaceDims(lanes.loops); });
    results = compute(stage.op, own, arguments);
  }
  for (auto [output, result] : llvm::zip(outputs, results))
    forEachRun(output, lanes,
               [&](const Access &run, const Indices &bounds, int64_t first, int64_t count) {
                 where(bounds, [&] {
                   store(pick(result, llvm::to_vector(llvm::seq(first, first + count))),
                         bufferOf(run.source, true), run.offset);
                 });
               });
}

} // namespace lockstep::cuda
