#include "compiler/hardware/Operators.h"
#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/TensorPasses.h"
#include "compiler/hardware/linalg/Generics.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace lockstep::hardware {

#define GEN_PASS_DEF_LEGALIZEGENERICS
#include "compiler/hardware/TensorPasses.h.inc"

static void inlineResource(arith::ConstantOp constant) {
  auto resource = dyn_cast<DenseResourceElementsAttr>(constant.getValue());
  AsmResourceBlob *blob = resource ? resource.getRawHandle().getBlob() : nullptr;
  bool isSplat = false;
  if (blob && DenseElementsAttr::isValidRawBuffer(resource.getType(), blob->getData(), isSplat))
    constant.setValueAttr(DenseElementsAttr::getFromRawBuffer(resource.getType(), blob->getData()));
}

/// A task sees nothing outside its kernel, so each body computes the scalars that it needs.
static void sinkScalars(linalg::GenericOp generic) {
  for (OpOperand *operand : generic.getDpsInputOperands())
    if (!isa<ShapedType>(operand->get().getType()))
      generic.getMatchingBlockArgument(operand).replaceAllUsesWith(operand->get());
  for (bool sank = true; sank;) {
    sank = false;
    SetVector<Value> captured;
    getUsedValuesDefinedAbove(generic->getRegions(), captured);
    for (Value value : captured) {
      Operation *source = value.getDefiningOp();
      if (!source || isa<ShapedType>(value.getType()) || source->getNumRegions() != 0 ||
          !isMemoryEffectFree(source))
        continue;
      Operation *copy = OpBuilder::atBlockBegin(generic.getBody()).clone(*source);
      replaceAllUsesInRegionWith(value, copy->getResult(cast<OpResult>(value).getResultNumber()),
                                 generic.getRegion());
      sank = true;
    }
  }
}

static bool isPlain(AffineMap map, ArrayRef<int64_t> shape) {
  return map.isProjectedPermutation(/*allowZeroInResults=*/true) &&
         llvm::all_of_zip(map.getResults(), shape, [](AffineExpr position, int64_t extent) {
           return isa<AffineDimExpr>(position) || extent == 1;
         });
}

/// An output that is written at computed positions gets loops of its own. Each of its elements
/// then goes through all of the old iterations, and takes those that land on it.
static linalg::GenericOp giveOutputItsOwnLoops(linalg::GenericOp generic) {
  OpOperand *output = generic.getDpsInitOperand(0);
  AffineMap position = generic.getMatchingIndexingMap(output);
  OpBuilder builder(generic);
  Location location = generic.getLoc();
  unsigned loops = generic.getNumLoops();
  unsigned rank = position.getNumResults();
  AffineMap identity = builder.getMultiDimIdentityMap(loops + rank);

  SmallVector<Value> inputs = generic.getInputs();
  SmallVector<AffineMap> maps;
  for (OpOperand *input : generic.getDpsInputOperands())
    maps.push_back(generic.getMatchingIndexingMap(input).compose(identity.getMajorSubMap(loops)));
  // The old output may have been all that gave a loop its extent.
  inputs.push_back(tensor::EmptyOp::create(builder, location, generic.getStaticLoopRanges(),
                                           builder.getI1Type()));
  maps.append({identity.getSliceMap(0, loops), identity.getSliceMap(loops, rank)});
  SmallVector<utils::IteratorType> kinds(loops, utils::IteratorType::reduction);
  kinds.append(rank, utils::IteratorType::parallel);

  auto body = [&](OpBuilder &inner, Location, ValueRange elements) {
    IRMapping copies;
    copies.map(generic.getRegionInputArgs(), elements);
    copies.map(generic.getRegionOutputArgs()[0], elements.back());
    for (Operation &op : generic.getBody()->without_terminator())
      inner.clone(op, copies);
    SmallVector<Value> indices = buildIndices(inner, location, loops + rank);
    SmallVector<Value> lands;
    for (auto [dimension, expression] : llvm::enumerate(position.getResults()))
      lands.push_back(arith::CmpIOp::create(
          inner, location, arith::CmpIPredicate::eq, indices[loops + dimension],
          affine::expandAffineExpr(inner, location, expression, indices, {})));
    Value updated = copies.lookupOrDefault(generic.getBody()->getTerminator()->getOperand(0));
    linalg::YieldOp::create(inner, location,
                            buildChoice(inner, location, lands, updated, elements.back()));
  };
  auto replacement = linalg::GenericOp::create(builder, location, generic.getResultTypes(), inputs,
                                               output->get(), maps, kinds, body);
  generic->replaceAllUsesWith(replacement);
  generic->erase();
  return replacement;
}

static LogicalResult checkBody(linalg::GenericOp generic) {
  for (Operation &op : generic.getBody()->without_terminator())
    if (!isLaneOperator(&op) && !isa<arith::ConstantOp, linalg::IndexOp, tensor::ExtractOp>(op))
      return op.emitError() << "hardware has no '" << op.getName() << "'; use a CPU path";
  return success();
}

static LogicalResult legalize(linalg::GenericOp generic) {
  auto hasPlainMap = [&](OpOperand &output) {
    return isPlain(generic.getMatchingIndexingMap(&output), generic.getShape(&output));
  };
  if (generic.getNumDpsInits() == 1 && !hasPlainMap(*generic.getDpsInitOperand(0)))
    generic = giveOutputItsOwnLoops(generic);
  sinkScalars(generic);
  eraseDeadOps(generic);
  if (failed(checkBody(generic)))
    return failure();
  auto loopsOf = [&](OpOperand &output) {
    return getUnusedDimsBitVector(generic.getMatchingIndexingMap(&output));
  };
  for (OpOperand &output : generic.getDpsInitsMutable())
    if (!hasPlainMap(output) || loopsOf(output) != loopsOf(*generic.getDpsInitOperand(0)))
      return generic.emitError("hardware needs the outputs of one generic to be indexed by the "
                               "same plain loops; give each a generic of its own");

  OpBuilder builder(generic);
  for (OpOperand &operand : generic->getOpOperands()) {
    if (generic.payloadUsesValueFromOperand(&operand))
      continue;
    Type type = operand.get().getType();
    if (isa<ShapedType>(type))
      operand.set(tensor::EmptyOp::create(builder, generic.getLoc(), type, ValueRange()));
    else
      operand.set(arith::ConstantOp::create(builder, generic.getLoc(), builder.getZeroAttr(type)));
  }
  for (auto [result, yielded] :
       llvm::zip(generic->getResults(), generic.getBody()->getTerminator()->getOperands()))
    if (Attribute value; matchPattern(yielded, m_Constant(&value)))
      result.replaceAllUsesWith(arith::ConstantOp::create(
          builder, generic.getLoc(),
          DenseElementsAttr::get(cast<ShapedType>(result.getType()), value)));
  return success();
}

static bool isReshape(Operation *op) {
  return isa_and_present<tensor::CollapseShapeOp, tensor::ExpandShapeOp>(op);
}

/// Pads, reshapes and DMAs take streams. Constants and pads only become one through a task.
static void copyWhatIsNoStream(func::FuncOp function) {
  for (Operation &op : function.getFunctionBody().front()) {
    if (!isReshape(&op) && !isa<tensor::PadOp, func::ReturnOp>(op))
      continue;
    for (OpOperand &operand : op.getOpOperands()) {
      Operation *source = operand.get().getDefiningOp();
      bool isArgument = !source && !isa<func::ReturnOp>(op);
      bool isStream =
          isArgument || isa_and_present<linalg::GenericOp>(source) ||
          (isReshape(source) &&
           (!isa<func::ReturnOp>(op) || source->getOperand(0).getDefiningOp<linalg::GenericOp>()));
      OpBuilder builder(&op);
      if (!isStream && isa<RankedTensorType>(operand.get().getType()))
        operand.set(buildCopy(builder, op.getLoc(), operand.get()));
    }
  }
}

static LogicalResult checkTopLevel(Operation *op) {
  if (auto constant = dyn_cast<arith::ConstantOp>(op);
      constant && isa<ShapedType>(constant.getType()) && !denseConstant(constant))
    return op->emitError("hardware needs this constant's values as dense elements");
  auto pad = dyn_cast<tensor::PadOp>(op);
  if (pad ? !constantPadding(pad)
          : !isReshape(op) &&
                !isa<linalg::GenericOp, arith::ConstantOp, tensor::EmptyOp, func::ReturnOp>(op))
    return op->emitError() << "hardware cannot do this '" << op->getName() << "'; use a CPU path";
  return success();
}

static LogicalResult legalizeFunction(func::FuncOp function) {
  if (function.isExternal())
    return success();
  function.walk(inlineResource);
  if (failed(forEach<linalg::GenericOp>(function, legalize)))
    return failure();
  eraseDeadOps(function);
  for (Operation &op : function.getFunctionBody().getOps())
    if (failed(checkTopLevel(&op)))
      return failure();
  copyWhatIsNoStream(function);
  return success();
}

namespace {

struct LegalizeGenerics : impl::LegalizeGenericsBase<LegalizeGenerics> {
  using LegalizeGenericsBase::LegalizeGenericsBase;

  void runOnOperation() override {
    if (failed(forEach<func::FuncOp>(getOperation(), legalizeFunction)))
      signalPassFailure();
  }
};

} // namespace
} // namespace lockstep::hardware
