// The rules for ops that compute nothing: control flow, loop nests and data movement.
#include "golden/rounding/Tracker.h"

#include "semantics/ir/Signature.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace lockstep::rounding {

bool isTracked(Type type) { return isa<FloatType>(getElementTypeOrSelf(type)); }

Type widened(Type type) {
  if (!isTracked(type))
    return type;
  Type f64 = Float64Type::get(type.getContext());
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped ? shaped.clone(f64) : f64;
}

static unsigned partCount(Type type) { return isTracked(type) ? partsOfSum : 1; }

static SmallVector<Type> partTypes(TypeRange types) {
  SmallVector<Type> all;
  for (Type type : types)
    all.append(partCount(type), widened(type));
  return all;
}

SmallVector<Value> Tracker::partsOf(ValueRange values) const {
  SmallVector<Value> all;
  for (Value value : values)
    all.append(parts.at(value));
  return all;
}

void Tracker::bind(ValueRange originals, ValueRange copies) {
  for (Value original : originals) {
    unsigned count = partCount(original.getType());
    parts[original] = copies.take_front(count);
    copies = copies.drop_front(count);
  }
}

llvm::Error Tracker::trackBody(Block &from, Block &to) {
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToEnd(&to);
  for (Operation &op : from)
    if (llvm::Error error = trackOp(&op))
      return error;
  return llvm::Error::success();
}

llvm::Error Tracker::trackRegion(Region &from, Region &to) {
  if (from.empty())
    return llvm::Error::success();
  if (!from.hasOneBlock())
    return makeProblem(ProblemKind::Unsupported, "there is no rule for branches between blocks",
                       from.getParentOp());
  Block &block = to.emplaceBlock();
  for (Type type : partTypes(from.getArgumentTypes()))
    block.addArgument(type, builder.getLoc());
  bind(from.getArguments(), block.getArguments());
  return trackBody(from.front(), block);
}

/// Any structured op becomes a generic one with the same loops and an operand for each part.
llvm::Error Tracker::trackLinalg(linalg::LinalgOp op) {
  SmallVector<AffineMap> maps;
  for (OpOperand &operand : op->getOpOperands())
    maps.append(partCount(operand.get().getType()), op.getMatchingIndexingMap(&operand));
  auto copy = linalg::GenericOp::create(builder, partTypes(op->getResultTypes()),
                                        partsOf(op.getDpsInputs()), partsOf(op.getDpsInits()), maps,
                                        op.getIteratorTypesArray());
  bind(op->getResults(), copy.getResults());

  Block &body = copy.getRegion().emplaceBlock();
  for (Value operand : copy.getOperands())
    body.addArgument(getElementTypeOrSelf(operand), op.getLoc());
  bind(op.getBlock()->getArguments(), body.getArguments());
  return trackBody(*op.getBlock(), body);
}

static TypeAttr splitSignature(TypeAttr holder) {
  auto type = dyn_cast<FunctionType>(holder.getValue());
  return type ? TypeAttr::get(type.clone(partTypes(type.getInputs()), partTypes(type.getResults())))
              : holder;
}

/// One op that passes on every part: loops, branches, calls, and whatever touches no float.
llvm::Error Tracker::trackControl(Operation *op) {
  NamedAttrList attributes(op->getAttrDictionary());
  constexpr llvm::StringLiteral segmentsName = "operandSegmentSizes";
  if (auto segments = dyn_cast_or_null<DenseI32ArrayAttr>(attributes.get(segmentsName))) {
    SmallVector<int32_t> sizes;
    ValueRange rest = op->getOperands();
    for (int32_t size : segments.asArrayRef()) {
      sizes.push_back(static_cast<int32_t>(partsOf(rest.take_front(size)).size()));
      rest = rest.drop_front(size);
    }
    attributes.set(segmentsName, builder.getDenseI32ArrayAttr(sizes));
  }
  for (StringRef name : {StringRef("function_type"), StringRef(signatureAttribute)})
    if (auto holder = dyn_cast_or_null<TypeAttr>(attributes.get(name)))
      attributes.set(name, splitSignature(holder));
  attributes.erase("arg_attrs");
  attributes.erase("res_attrs");

  OperationState state(op->getLoc(), op->getName(), partsOf(op->getOperands()),
                       partTypes(op->getResultTypes()), attributes.getAttrs());
  for (unsigned region = 0; region < op->getNumRegions(); ++region)
    state.addRegion();
  Operation *copy = builder.create(state);
  bind(op->getResults(), copy->getResults());
  for (auto [from, to] : llvm::zip(op->getRegions(), copy->getRegions()))
    if (llvm::Error error = trackRegion(from, to))
      return error;
  return llvm::Error::success();
}

/// One op for each part, since the op only moves elements about.
llvm::Error Tracker::trackMovement(Operation *op) {
  SmallVector<Value> results;
  for (unsigned part = 0; part < partsOfSum; ++part) {
    IRMapping mapping;
    for (Value operand : op->getOperands())
      mapping.map(operand, parts.at(operand)[part % partCount(operand.getType())]);
    Operation *copy = builder.insert(op->cloneWithoutRegions(mapping));
    for (Value result : copy->getResults()) {
      result.setType(widened(result.getType()));
      results.push_back(result);
    }
    for (auto [from, to] : llvm::zip(op->getRegions(), copy->getRegions())) {
      if (llvm::Error error = trackRegion(from, to))
        return error;
      Operation *yield = to.front().getTerminator();
      yield->setOperands(yield->getOperand(part));
    }
  }
  bind(op->getResults(), results);
  return llvm::Error::success();
}

static bool passesValuesOn(Operation *op) {
  return isa<affine::AffineForOp, affine::AffineIfOp, affine::AffineYieldOp, func::CallOp,
             func::ReturnOp, linalg::YieldOp, scf::ConditionOp, scf::ExecuteRegionOp, scf::ForOp,
             scf::IfOp, scf::IndexSwitchOp, scf::WhileOp, scf::YieldOp, tensor::YieldOp>(op);
}

/// Each of these has at most one result.
static bool onlyMovesElements(Operation *op) {
  return isa<tensor::CastOp, tensor::CollapseShapeOp, tensor::ConcatOp, tensor::DimOp,
             tensor::EmptyOp, tensor::ExpandShapeOp, tensor::ExtractOp, tensor::ExtractSliceOp,
             tensor::FromElementsOp, tensor::GatherOp, tensor::GenerateOp, tensor::InsertOp,
             tensor::InsertSliceOp, tensor::PadOp, tensor::ReshapeOp, tensor::SplatOp>(op) ||
         isa<memref::AllocaOp, memref::AllocOp, memref::CastOp, memref::CollapseShapeOp,
             memref::CopyOp, memref::DeallocOp, memref::DimOp, memref::ExpandShapeOp,
             memref::LoadOp, memref::ReinterpretCastOp, memref::StoreOp, memref::SubViewOp>(op) ||
         isa<vector::BroadcastOp, vector::ExtractOp, vector::InsertOp, vector::LoadOp,
             vector::ShapeCastOp, vector::StoreOp, vector::TransferReadOp, vector::TransferWriteOp,
             vector::TransposeOp>(op) ||
         isa<affine::AffineLoadOp, affine::AffineStoreOp, arith::SelectOp,
             bufferization::AllocTensorOp, bufferization::ToBufferOp, bufferization::ToTensorOp,
             linalg::PackOp, linalg::UnPackOp>(op);
}

static bool fitsInDouble(Type type) {
  return !isTracked(type) || elementBits(getElementTypeOrSelf(type)) <= 64;
}

llvm::Error Tracker::trackOp(Operation *op) {
  // A nested module holds transform scripts, not code that runs.
  if (isa<ModuleOp>(op))
    return llvm::Error::success();
  builder.setLoc(op->getLoc());
  auto types = llvm::to_vector(llvm::concat<Type>(op->getOperandTypes(), op->getResultTypes()));
  if (!llvm::all_of(types, fitsInDouble))
    return makeProblem(ProblemKind::Unsupported, "f64 is no yardstick for a wider float", op);
  if (llvm::none_of(types, isTracked) || passesValuesOn(op))
    return trackControl(op);
  if (auto structured = dyn_cast<linalg::LinalgOp>(op))
    return trackLinalg(structured);

  bool isStatic = llvm::all_of(types, [](Type type) {
    return !isa<ShapedType>(type) || cast<ShapedType>(type).hasStaticShape();
  });
  auto constant = dyn_cast<arith::ConstantOp>(op);
  if (constant ? trackConstant(constant)
               : isStatic && (trackArithmetic(op) || trackFunction(op) || trackDecision(op)))
    return llvm::Error::success();
  if (onlyMovesElements(op))
    return trackMovement(op);
  return makeProblem(ProblemKind::Unsupported,
                     "there is no rule for '" + op->getName().getStringRef() + "'", op);
}

llvm::Expected<OwningOpRef<ModuleOp>> Tracker::track(ModuleOp source) {
  source.getContext()
      ->loadDialect<arith::ArithDialect, cf::ControlFlowDialect, math::MathDialect>();
  OwningOpRef<ModuleOp> copy = ModuleOp::create(source.getLoc());
  if (llvm::Error error = Tracker(source).trackBody(*source.getBody(), *copy->getBody()))
    return error;
  return copy;
}

} // namespace lockstep::rounding
