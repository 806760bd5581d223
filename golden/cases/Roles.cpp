#include "golden/cases/Roles.h"

#include <numeric>

using namespace mlir;

namespace lockstep {

/// The array and the indices of an op that reads or writes single elements.
static std::optional<std::pair<Value, OperandRange>> accessOf(Operation *op) {
  using Access = std::optional<std::pair<Value, OperandRange>>;
  return llvm::TypeSwitch<Operation *, Access>(op)
      .Case([](tensor::ExtractOp at) { return Access({at.getTensor(), at.getIndices()}); })
      .Case([](tensor::InsertOp at) { return Access({at.getDest(), at.getIndices()}); })
      .Case<memref::LoadOp, memref::StoreOp, memref::AtomicRMWOp>(
          [](auto at) { return Access({at.getMemref(), at.getIndices()}); })
      .Default(std::nullopt);
}

/// The bound that an op sets on an operand that is an index or a shift.
static std::optional<int64_t> boundOn(OpOperand &use) {
  Operation *op = use.getOwner();
  auto extent = [](Value array, unsigned axis) -> std::optional<int64_t> {
    auto type = cast<ShapedType>(array.getType());
    return type.isDynamicDim(axis) ? std::nullopt : std::optional(type.getDimSize(axis));
  };
  if (isa<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(op) && use.getOperandNumber() == 1) {
    Type element = getElementTypeOrSelf(use.get().getType());
    return element.isIndex() ? 32 : element.getIntOrFloatBitWidth();
  }
  if (op->getName().getStringRef() == "tosa.gather" && use.getOperandNumber() == 1 &&
      isa<RankedTensorType>(op->getOperand(0).getType()))
    return extent(op->getOperand(0), 1);
  if (auto access = accessOf(op); access && !access->second.empty() &&
                                  use.getOperandNumber() >= access->second.getBeginOperandIndex())
    return extent(access->first, use.getOperandNumber() - access->second.getBeginOperandIndex());
  if (isa<tensor::ExtractSliceOp, tensor::InsertSliceOp, memref::SubViewOp>(op)) {
    auto slice = cast<OffsetSizeAndStrideOpInterface>(op);
    Value whole = op->getOperand(isa<tensor::InsertSliceOp>(op) ? 1 : 0);
    for (auto [axis, offset, size] :
         llvm::enumerate(slice.getMixedOffsets(), slice.getStaticSizes()))
      if (dyn_cast<Value>(offset) == use.get() && extent(whole, axis) && ShapedType::isStatic(size))
        return *extent(whole, axis) - size + 1;
  }
  return std::nullopt;
}

static void noteUse(OpOperand &use, Role &role) {
  Operation *op = use.getOwner();
  if (std::optional<int64_t> bound = boundOn(use); bound && *bound > 0)
    role.below = std::min(role.below.value_or(*bound), *bound);
  bool first = use.getOperandNumber() == 0;
  role.divisor |=
      !first &&
      isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp, arith::FloorDivSIOp,
          arith::CeilDivSIOp, arith::CeilDivUIOp, arith::DivFOp, arith::RemFOp>(op);
  role.positive |= first && isa<math::LogOp, math::Log2Op, math::Log10Op, math::Log1pOp,
                                math::SqrtOp, math::RsqrtOp, math::PowFOp>(op);
  role.unit |= isa<math::AsinOp, math::AcosOp, math::AtanhOp>(op);
}

/// The values that hold the operand's elements, unchanged or nearly so.
static SmallVector<Value> carriersOf(OpOperand &use) {
  Operation *op = use.getOwner();
  unsigned position = use.getOperandNumber();
  if (auto structured = dyn_cast<linalg::LinalgOp>(op)) {
    Block *body = structured.getBlock();
    return position < body->getNumArguments() ? SmallVector<Value>{body->getArgument(position)}
                                              : SmallVector<Value>();
  }
  if (isa<linalg::YieldOp>(op) && position < op->getParentOp()->getNumResults())
    return {op->getParentOp()->getResult(position)};
  if (auto call = dyn_cast<func::CallOp>(op)) {
    auto callee = dyn_cast_or_null<func::FuncOp>(cast<CallOpInterface>(op).resolveCallable());
    return callee && !callee.isExternal() ? SmallVector<Value>{callee.getArgument(position)}
                                          : SmallVector<Value>();
  }
  if (auto loop = dyn_cast<LoopLikeOpInterface>(op); loop && isa<scf::ForOp>(op)) {
    BlockArgument carried = loop.getTiedLoopRegionIterArg(&use);
    return carried ? SmallVector<Value>{carried} : SmallVector<Value>();
  }
  // An epsilon under a root, or the choice that wraps a negative index, leaves the role as it is.
  bool nudges = isa<arith::AddFOp>(op) && matchPattern(op->getOperand(1 - position), m_Constant());
  if (auto narrowed = isa<arith::AddFOp>(op)
                          ? op->getOperand(1 - position).getDefiningOp<arith::TruncFOp>()
                          : nullptr)
    nudges = matchPattern(narrowed.getIn(), m_Constant());
  bool moves =
      position == 0 &&
      isa<CastOpInterface, tensor::ExtractOp, tensor::ExtractSliceOp, tensor::PadOp,
          tensor::CollapseShapeOp, tensor::ExpandShapeOp, memref::LoadOp, ViewLikeOpInterface,
          affine::AffineLoadOp, bufferization::ToTensorOp, bufferization::ToBufferOp,
          vector::TransferReadOp, vector::LoadOp, vector::ExtractOp, vector::BroadcastOp>(op);
  if (nudges || moves || isa<tensor::ConcatOp>(op) || (isa<arith::SelectOp>(op) && position > 0))
    return op->getResults();
  return {};
}

Role roleOf(Value argument) {
  Role role;
  llvm::SetVector<Value> carriers;
  carriers.insert(argument);
  for (size_t next = 0; next < carriers.size(); ++next) {
    for (OpOperand &use : carriers[next].getUses()) {
      noteUse(use, role);
      carriers.insert_range(carriersOf(use));
    }
  }
  return role;
}

static std::optional<int64_t> extremeOf(Value index, bool greatest);

static std::optional<int64_t> extremeOf(AffineMap map, unsigned result, ValueRange operands,
                                        bool greatest) {
  auto extremes = [&](bool upper) {
    return llvm::map_to_vector(operands, [&](Value operand) { return extremeOf(operand, upper); });
  };
  return getBoundForAffineExpr(map.getResult(result), map.getNumDims(), map.getNumSymbols(),
                               extremes(false), extremes(true), greatest);
}

/// Of a constant, a counter with constant bounds, or an affine function of those.
static std::optional<int64_t> extremeOf(Value index, bool greatest) {
  if (auto apply = index.getDefiningOp<affine::AffineApplyOp>())
    return extremeOf(apply.getAffineMap(), 0, apply.getMapOperands(), greatest);
  auto counter = dyn_cast<BlockArgument>(index);
  auto loop = counter ? dyn_cast<LoopLikeOpInterface>(counter.getOwner()->getParentOp()) : nullptr;
  if (!loop)
    return getConstantIntValue(index);
  auto bounds = greatest ? loop.getLoopUpperBounds() : loop.getLoopLowerBounds();
  if (!bounds || counter.getArgNumber() >= bounds->size())
    return std::nullopt;
  std::optional<int64_t> bound = getConstantIntValue((*bounds)[counter.getArgNumber()]);
  return bound && greatest ? *bound - 1 : bound;
}

int64_t extentReached(Value array, unsigned axis) {
  int64_t reached = 0;
  auto reach = [&](std::optional<int64_t> index) {
    reached = std::max(reached, index.value_or(-1) + 1);
  };
  for (Operation *user : array.getUsers()) {
    if (auto access = accessOf(user); access && access->first == array)
      reach(extremeOf(access->second[axis], true));
    llvm::TypeSwitch<Operation *>(user)
        .Case<affine::AffineLoadOp, affine::AffineStoreOp>([&](auto access) {
          if (access.getMemRef() == array)
            reach(extremeOf(access.getAffineMap(), axis, access.getMapOperands(), true));
        })
        .Case<tensor::ExtractSliceOp, memref::SubViewOp>([&](auto slice) {
          int64_t offset = slice.getStaticOffsets()[axis];
          int64_t size = slice.getStaticSizes()[axis];
          int64_t stride = slice.getStaticStrides()[axis];
          if (offset >= 0 && size > 0 && stride > 0)
            reach(offset + ((size - 1) * stride));
        });
  }
  return reached;
}

int64_t extentFactor(Value array, unsigned axis) {
  int64_t factor = 1;
  for (Operation *user : array.getUsers())
    llvm::TypeSwitch<Operation *>(user).Case<tensor::ExpandShapeOp, memref::ExpandShapeOp>(
        [&](auto expand) {
          int64_t product = 1;
          SmallVector<ReassociationIndices> groups = expand.getReassociationIndices();
          for (int64_t part : groups[axis])
            product *= std::max<int64_t>(expand.getResultType().getDimSize(part), 1);
          factor = std::lcm(factor, product);
        });
  return factor;
}

} // namespace lockstep
