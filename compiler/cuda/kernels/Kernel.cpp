// A kernel's frame: its launch, indices and control flow.
#include "compiler/cuda/kernels/Kernel.h"

#include "compiler/Rewriting.h"
#include "compiler/cuda/Passes.h"

using namespace mlir;

namespace lockstep::cuda {

gpu::LaunchOp createLaunch(ImplicitLocOpBuilder &builder, int64_t blocks, int64_t threads,
                           StringRef name) {
  auto size = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(builder, value);
  };
  Value one = size(1);
  Value grid = size(blocks);
  auto launch = gpu::LaunchOp::create(builder, grid, one, one, size(threads), one, one);
  launch.setFunction(name);
  builder.setInsertionPointToStart(&launch.getBody().front());
  builder.setInsertionPoint(gpu::TerminatorOp::create(builder));
  return launch;
}

static linalg::GenericOp lastOf(const Group &group) {
  return group.epilogue.empty() ? group.root : group.epilogue.back().op;
}

Kernel::Kernel(const Group &group, int64_t blocks, int64_t threads)
    : group(group), builder(group.root->getLoc(), lastOf(group)), ranges{group.loops.context},
      outputs(group.outputs) {
  for (auto [output, type] : llvm::zip(outputs, lastOf(group)->getResultTypes()))
    output.source = memref::AllocOp::create(
        builder, MemRefType::get(cast<ShapedType>(type).getShape(), output.element));
  launch = createLaunch(builder, blocks, threads, "kernel");
  lane = addVariable(nullptr, 1);
  block = addVariable(
      gpu::BlockIdOp::create(builder, gpu::Dimension::x, builder.getIndexAttr(blocks)), blocks);
  thread = addVariable(
      gpu::ThreadIdOp::create(builder, gpu::Dimension::x, builder.getIndexAttr(threads)), threads);
}

void Kernel::complete(StringRef name) {
  auto given = group.root->getAttrOfType<StringAttr>(kernelNameAttribute);
  launch.setFunction(given ? given.getValue() : name);
  for (StringRef attribute : {scheduleAttribute, peerAttribute})
    if (Attribute value = group.root->getAttr(attribute))
      launch->setAttr(attribute, value);
  linalg::GenericOp last = lastOf(group);
  builder.setInsertionPoint(last);
  for (auto [result, output] : llvm::zip(last.getResults(), outputs))
    result.replaceAllUsesWith(bufferization::ToTensorOp::create(
        builder, result.getType(), output.source, /*restrict=*/true, /*writable=*/true));
  // Reshapes may lie between the stages.
  SmallVector<Operation *> chain{group.root};
  while (chain.back() != last)
    chain.push_back(*chain.back()->user_begin());
  for (Operation *op : llvm::reverse(chain))
    op->erase();
  removeRedundantOps(launch);
}

AffineExpr Kernel::addVariable(Value value, int64_t extent) {
  variables.push_back(value);
  ranges.extents.push_back(extent);
  return getAffineDimExpr(variables.size() - 1, ranges.context);
}

AffineExpr Kernel::name(AffineExpr index, int64_t extent) {
  return addVariable(valueOf(index), extent);
}

/// Both are in sight of the builder, so one is in sight of the other.
static bool isDefinedBefore(Value first, Value second) {
  if (first.getParentBlock() != second.getParentBlock())
    return first.getParentRegion()->isProperAncestor(second.getParentRegion());
  Operation *later = second.getDefiningOp();
  return later && (!first.getDefiningOp() || first.getDefiningOp()->isBeforeInBlock(later));
}

/// A quotient or a remainder is computed once, as early as it can be.
Value Kernel::atomOf(AffineExpr atom) {
  if (auto variable = dyn_cast<AffineDimExpr>(atom))
    return variables[variable.getPosition()];
  if (Value known = atoms.lookup(atom))
    return known;
  Value value = apply(atom, /*isHoisted=*/true);
  return atoms[atom] = value;
}

Value Kernel::apply(AffineExpr index, bool isHoisted) {
  Values operands;
  std::function<AffineExpr(AffineExpr)> flatten = [&](AffineExpr part) -> AffineExpr {
    if (isa<AffineConstantExpr>(part))
      return part;
    auto binary = dyn_cast<AffineBinaryOpExpr>(part);
    bool isSum = part.getKind() == AffineExprKind::Add || part.getKind() == AffineExprKind::Mul;
    if (isSum || (binary && isHoisted && part == index)) {
      AffineExpr left = flatten(binary.getLHS());
      return getAffineBinaryOpExpr(part.getKind(), left, flatten(binary.getRHS()));
    }
    operands.push_back(atomOf(part));
    return getAffineDimExpr(operands.size() - 1, ranges.context);
  };
  AffineExpr flat = flatten(index);
  if (auto known = dyn_cast<AffineConstantExpr>(flat))
    return arith::ConstantIndexOp::create(builder, known.getValue());
  if (isa<AffineDimExpr>(flat))
    return operands.front();
  OpBuilder::InsertionGuard guard(builder);
  if (isHoisted)
    builder.setInsertionPointAfterValue(*llvm::max_element(operands, isDefinedBefore));
  return affine::AffineApplyOp::create(builder, AffineMap::get(operands.size(), 0, flat), operands);
}

Value Kernel::valueOf(AffineExpr index) { return apply(ranges.simplify(index), false); }

Value Kernel::holds(ArrayRef<AffineExpr> bounds) {
  Value all;
  llvm::SmallDenseSet<AffineExpr> seen;
  for (AffineExpr bound : bounds) {
    Terms terms = ranges.termsOf(bound);
    AffineExpr simple = terms.toAffine(ranges.context);
    if (ranges.of(simple).low >= 0 || !seen.insert(simple).second)
      continue;
    bool isUpper = !terms.multiples.empty() && terms.multiples.front().second < 0;
    AffineExpr varying = simple - terms.constant;
    Value left = valueOf(isUpper ? -varying : varying);
    Value test = arith::CmpIOp::create(
        builder, isUpper ? arith::CmpIPredicate::slt : arith::CmpIPredicate::sge, left,
        arith::ConstantIndexOp::create(builder, isUpper ? terms.constant + 1 : -terms.constant));
    all = all ? arith::AndIOp::create(builder, all, test) : test;
  }
  return all;
}

Values Kernel::where(ArrayRef<AffineExpr> bounds, ValueRange otherwise,
                     function_ref<Values()> body) {
  if (llvm::any_of(bounds,
                   [&](AffineExpr bound) { return ranges.of(ranges.simplify(bound)).high < 0; }))
    return otherwise;
  Value test = holds(bounds);
  if (!test)
    return body();
  auto choice = scf::IfOp::create(builder, otherwise.getTypes(), test, /*addThenBlock=*/true,
                                  /*addElseBlock=*/!otherwise.empty());
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(choice.thenBlock());
  scf::YieldOp::create(builder, body());
  if (!otherwise.empty()) {
    builder.setInsertionPointToStart(choice.elseBlock());
    scf::YieldOp::create(builder, otherwise);
  }
  return choice.getResults();
}

void Kernel::where(ArrayRef<AffineExpr> bounds, function_ref<void()> body) {
  where(bounds, {}, [&] {
    body();
    return Values();
  });
}

Values Kernel::loop(AffineExpr trips, ValueRange starts, bool unrolls,
                    function_ref<Values(AffineExpr, ValueRange)> body) {
  Interval range = ranges.of(ranges.simplify(trips));
  if (range.high <= 0)
    return starts;
  if (range.low == 1 && range.high == 1)
    return body(constant(0), starts);
  Value zero = valueOf(constant(0));
  Value end = valueOf(trips);
  auto op = scf::ForOp::create(builder, zero, end, valueOf(constant(1)), starts,
                               [](OpBuilder &, Location, Value, ValueRange) {});
  if (unrolls) {
    MLIRContext *context = ranges.context;
    auto fully =
        LLVM::LoopUnrollAttr::get(context, {}, {}, {}, builder.getBoolAttr(true), {}, {}, {});
    op->setAttr(unrollAttribute, LLVM::LoopAnnotationAttr::get(context, {}, {}, {}, fully, {}, {},
                                                               {}, {}, {}, {}, {}, {}, {}, {}, {}));
  }
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(op.getBody());
  AffineExpr counter = addVariable(op.getInductionVar(), range.high);
  scf::YieldOp::create(builder, body(counter, op.getRegionIterArgs()));
  return op.getResults();
}

Value Kernel::addSharedMemory(Type element, int64_t count) {
  auto space = gpu::AddressSpaceAttr::get(ranges.context, gpu::AddressSpace::Workgroup);
  return launch.addWorkgroupAttribution(MemRefType::get(count, element, AffineMap(), space),
                                        builder.getLoc());
}

} // namespace lockstep::cuda
