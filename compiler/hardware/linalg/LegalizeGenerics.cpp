#include "compiler/Passes.h"
#include "compiler/hardware/Operators.h"
#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/TensorPasses.h"
#include "compiler/hardware/instructions/Instruction.h"
#include "compiler/hardware/linalg/Constants.h"
#include "compiler/hardware/linalg/Generics.h"
#include "compiler/hardware/linalg/SplitOutputs.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Transforms/RegionUtils.h"
#include "semantics/ir/Weights.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

#define GEN_PASS_DEF_LEGALIZEGENERICS
#include "compiler/hardware/TensorPasses.h.inc"

/// Whether the value is true in exactly the first step of the generic's reductions.
static bool isFirstStep(linalg::GenericOp generic, Value condition) {
  llvm::SmallBitVector tested(generic.getNumLoops());
  for (SmallVector<Value> terms{condition}; !terms.empty();) {
    Operation *term = terms.pop_back_val().getDefiningOp();
    if (isa_and_present<arith::AndIOp>(term)) {
      llvm::append_range(terms, term->getOperands());
      continue;
    }
    auto test = dyn_cast_if_present<arith::CmpIOp>(term);
    auto index = test ? test.getLhs().getDefiningOp<linalg::IndexOp>() : nullptr;
    if (!index || test.getPredicate() != arith::CmpIPredicate::eq || !isZeroInteger(test.getRhs()))
      return false;
    tested.set(index.getDim());
  }
  llvm::SmallBitVector reductions = getUnusedDimsBitVector(generic.getIndexingMapsArray().back());
  for (auto [loop, extent] : llvm::enumerate(generic.getStaticLoopRanges()))
    if (extent > 1 && tested[loop] != reductions[loop])
      return false;
  return true;
}

/// A task selects an accumulator's start by itself, and a select in the body would keep the
/// reduction from being unrolled.
static void restoreFills(linalg::GenericOp generic) {
  for (OpOperand &output : generic.getDpsInitsMutable()) {
    Value accumulator = generic.getMatchingBlockArgument(&output);
    auto select =
        accumulator.hasOneUse() ? dyn_cast<arith::SelectOp>(*accumulator.user_begin()) : nullptr;
    Attribute start;
    if (!select || !matchPattern(select.getTrueValue(), m_Constant(&start)) ||
        !isFirstStep(generic, select.getCondition()))
      continue;
    OpBuilder builder(generic);
    output.set(arith::ConstantOp::create(
        builder, generic.getLoc(),
        DenseElementsAttr::get(cast<ShapedType>(output.get().getType()), start)));
    select.replaceAllUsesWith(accumulator);
  }
}

/// Hardware cannot stop. A failed assertion is reported when the source is interpreted.
static void dropAssertions(Operation *root) {
  for (cf::AssertOp assertion : collect<cf::AssertOp>(root))
    assertion.erase();
}

static void expandClamps(Operation *root) {
  for (math::ClampFOp clamp : collect<math::ClampFOp>(root)) {
    ImplicitLocOpBuilder builder(clamp.getLoc(), clamp);
    Value capped = arith::MinimumFOp::create(builder, clamp.getValue(), clamp.getMax());
    clamp->replaceAllUsesWith(arith::MaximumFOp::create(builder, capped, clamp.getMin()));
    clamp.erase();
  }
}

static void inlineResource(Value value) {
  auto constant = value.getDefiningOp<arith::ConstantOp>();
  auto resource = constant ? dyn_cast<DenseResourceElementsAttr>(constant.getValue()) : nullptr;
  if (!resource)
    return;
  // No board keeps this much on chip, and every later form would have a copy of the elements.
  constexpr size_t largestTable = 32 << 20;
  if (dataOf(resource).size() > largestTable &&
      llvm::all_of(constant->getUsers(), llvm::IsaPred<linalg::GenericOp>))
    constant->setAttr(externalAttribute, UnitAttr::get(constant.getContext()));
  else if (DenseElementsAttr elements = elementsOf(constant))
    constant.setValueAttr(elements);
}

/// Each operand is a FIFO, so what is read twice in the same way is read once.
static void mergeEqualInputs(linalg::GenericOp generic) {
  DenseMap<std::pair<Value, AffineMap>, Value> first;
  for (OpOperand *input : generic.getDpsInputOperands()) {
    Value element = generic.getMatchingBlockArgument(input);
    auto [earlier, isNew] =
        first.try_emplace({input->get(), generic.getMatchingIndexingMap(input)}, element);
    if (!isNew)
      element.replaceAllUsesWith(earlier->second);
  }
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
    if (!isLaneOperator(&op) && !isApproximatedMath(&op) &&
        !isa<arith::ConstantOp, linalg::IndexOp, tensor::ExtractOp>(op))
      return op.emitError() << "hardware has no '" << op.getName() << "'; use a CPU path";
  return success();
}

FailureOr<linalg::GenericOp> legalizeGeneric(linalg::GenericOp generic) {
  if (!generic.hasPureTensorSemantics() || generic.hasDynamicShape() ||
      generic->getNumResults() == 0)
    return generic.emitError("hardware needs a generic from static tensors to static tensors");
  dropAssertions(generic);
  generic->walk([](Operation *op) { llvm::for_each(op->getOperands(), inlineResource); });
  auto hasPlainMap = [&](OpOperand &output) {
    return isPlain(generic.getMatchingIndexingMap(&output), generic.getShape(&output));
  };
  if (generic.getNumDpsInits() == 1 && !hasPlainMap(*generic.getDpsInitOperand(0)))
    generic = giveOutputItsOwnLoops(generic);
  restoreFills(generic);
  if (!generic->hasAttr(instructionAttribute))
    mergeEqualInputs(generic);
  sinkScalars(generic);
  expandClamps(generic);
  eraseDeadOps(generic);
  if (!runsOnModule(generic) && failed(checkBody(generic)))
    return failure();
  if (!outputsShareLoops(generic))
    return generic.emitError("hardware needs the outputs of one generic to be indexed by the "
                             "same plain loops, if one is computed from another");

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
  return generic;
}

static bool isNest(Operation *op) { return op && op->hasAttr(nestAttribute); }

/// Whether the user can take the tensor as it is. Pads and reshapes change a stream, which a task
/// or a DMA makes. Other users need the tensor to lie in memory.
static bool canTake(Operation *user, Value tensor) {
  Value root = tensor;
  while (isReshape(root.getDefiningOp()))
    root = root.getDefiningOp()->getOperand(0);
  Operation *source = root.getDefiningOp();
  bool isWritten =
      isa_and_present<KernelOp, bufferization::ToTensorOp>(source) || hostCallee(source);
  if (isReshape(user) || isa<tensor::PadOp>(user))
    return !source || isWritten || isNest(source) || isa<linalg::GenericOp>(source);
  if (isNest(source) || isa_and_present<linalg::GenericOp>(source) ||
      (isa_and_present<KernelOp>(source) && !source->hasAttr(fusedAttribute)))
    return true;
  bool isGiven = !source || (isa<arith::ConstantOp>(source) && !hostCallee(user));
  return root == tensor && (isWritten || (isGiven && !isa<func::ReturnOp>(user)));
}

static void copyWhatIsNoStream(func::FuncOp function) {
  for (Operation &op : function.getFunctionBody().front()) {
    if (!isReshape(&op) && !op.hasAttr(fusedAttribute) && !hostCallee(&op) &&
        !isa<tensor::PadOp, func::ReturnOp, bufferization::ToBufferOp>(op))
      continue;
    OpBuilder builder(&op);
    for (OpOperand &operand : op.getOpOperands())
      if (isa<RankedTensorType>(operand.get().getType()) && !canTake(&op, operand.get()))
        operand.set(buildCopy(builder, op.getLoc(), operand.get()));
  }
}

static LogicalResult checkTopLevel(Operation *op) {
  if (auto constant = dyn_cast<arith::ConstantOp>(op);
      constant && isa<ShapedType>(constant.getType()) && !denseConstant(constant) &&
      isOnChipConstant(constant))
    return op->emitError("hardware needs this constant's values as dense elements");
  if (isNest(op) || hostCallee(op) ||
      isa<KernelOp, bufferization::ToBufferOp, bufferization::ToTensorOp, memref::AllocOp,
          memref::GetGlobalOp, memref::ReinterpretCastOp>(op))
    return success();
  if (isa<linalg::LinalgOp, linalg::PackOp, linalg::UnPackOp, linalg::SoftmaxOp>(op) &&
      !isa<linalg::GenericOp>(op))
    return op->emitOpError("is no generic; run 'lockstep-generalize-ops' first");
  if (isa<TensorChunkOp>(op))
    return op->emitOpError("is in the way; run 'streamtensor-decompose-tensor-ops' first");
  if (isa<scf::ForOp, scf::IfOp>(op))
    return op->emitError() << "hardware cannot do this '" << op->getName() << "'; "
                           << (isa<scf::ForOp>(op) ? "unroll it"
                                                   : "compute both branches and select")
                           << ", or use a CPU path";
  if (!isView(op) &&
      !isa<linalg::GenericOp, arith::ConstantOp, tensor::EmptyOp, func::ReturnOp>(op))
    return op->emitError() << "hardware cannot do this '" << op->getName() << "'; "
                           << (isa<tensor::ExtractSliceOp, tensor::InsertSliceOp, tensor::ConcatOp>(
                                   op)
                                   ? "run 'streamtensor-convert-tensor-primitive-to-linalg' first, "
                                     "or use a CPU path if its offsets are not constant"
                                   : "use a CPU path");
  return success();
}

static LogicalResult legalizeFunction(func::FuncOp function) {
  if (function.isExternal())
    return success();
  dropAssertions(function);
  llvm::for_each(llvm::to_vector(function.getOps<linalg::GenericOp>()), splitOutputs);
  eraseDeadOps(function);
  for (Operation &op : llvm::make_early_inc_range(function.getOps())) {
    OpBuilder builder(&op);
    if (auto instance = dyn_cast<TensorInstanceOp>(op))
      op.replaceAllUsesWith(
          tensor::EmptyOp::create(builder, op.getLoc(), instance.getType(), ValueRange()));
    else if (isa<arith::ConstantOp>(op))
      inlineResource(op.getResult(0));
    else if (isReshape(&op))
      foldConstantMove(&op);
    else if (auto generic = dyn_cast<linalg::GenericOp>(op);
             generic && failed(legalizeGeneric(generic)))
      return failure();
  }
  eraseDeadOps(function);
  // A branch is the cause of the scalar ops that decide it, so it is named first.
  for (bool hasRegions : {true, false})
    for (Operation &op : function.getFunctionBody().getOps())
      if ((op.getNumRegions() > 0) == hasRegions && failed(checkTopLevel(&op)))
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
