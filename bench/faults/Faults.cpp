#include "bench/faults/Faults.h"

#include "mlir/IR/TypeUtilities.h"

#include <random>

using namespace mlir;

namespace lockstep::bench {

using Random = std::mt19937_64;
/// Gives what it did, or null if the op is not its kind.
using Fault = const char *(*)(Operation * op, ImplicitLocOpBuilder &builder, Random &random);

static bool isData(Operation *op) {
  return op->getNumResults() == 1 && getElementTypeOrSelf(op->getResult(0)).isIntOrFloat();
}

static Value indexConstant(ImplicitLocOpBuilder &builder, int64_t value) {
  return arith::ConstantIndexOp::create(builder, value);
}

static const char *shiftMap(Operation *op, ImplicitLocOpBuilder &builder, Random &random) {
  auto generic = dyn_cast<linalg::GenericOp>(op);
  if (!generic || generic.getNumDpsInputs() == 0)
    return nullptr;
  OpOperand *input = generic.getDpsInputOperand(random() % generic.getNumDpsInputs());
  ArrayRef<int64_t> shape = generic.getShape(input);
  if (shape.empty())
    return nullptr;
  size_t axis = random() % shape.size();
  if (shape[axis] < 2)
    return nullptr;
  SmallVector<AffineMap> maps = generic.getIndexingMapsArray();
  AffineMap right = maps[input->getOperandNumber()];
  auto indices = llvm::to_vector(right.getResults());
  bool reverses = random() % 2 == 0;
  indices[axis] = reverses ? shape[axis] - 1 - indices[axis] : (indices[axis] + 1) % shape[axis];
  maps[input->getOperandNumber()] =
      AffineMap::get(right.getNumDims(), 0, indices, op->getContext());
  // An unread copy of the operand keeps giving the loops their extents.
  maps.insert(maps.begin(), right);
  SmallVector<Value> inputs = generic.getInputs();
  inputs.insert(inputs.begin(), input->get());
  generic.getInputsMutable().assign(inputs);
  generic.getBody()->insertArgument(0U, getElementTypeOrSelf(inputs.front()), op->getLoc());
  generic.setIndexingMapsAttr(builder.getAffineMapArrayAttr(maps));
  return reverses ? "an axis reversed" : "an axis rotated";
}

static const char *lowerIndex(Operation *op, ImplicitLocOpBuilder &builder, Random &random) {
  if (!isa<tensor::ExtractOp, tensor::ExtractSliceOp, memref::LoadOp, memref::SubViewOp,
           vector::TransferReadOp, vector::LoadOp>(op))
    return nullptr;
  OpOperand &index = op->getOpOperand(random() % op->getNumOperands());
  if (!index.get().getType().isIndex())
    return nullptr;
  Value less = arith::SubIOp::create(builder, index.get(), indexConstant(builder, 1));
  index.set(arith::MaxSIOp::create(builder, less, indexConstant(builder, 0)));
  return "an index one too low";
}

static const char *dropOffset(Operation *op, ImplicitLocOpBuilder &, Random &) {
  auto slice = dyn_cast<tensor::ExtractSliceOp>(op);
  auto offsets = slice ? llvm::to_vector(slice.getStaticOffsets()) : SmallVector<int64_t>();
  auto *offset = llvm::find_if(offsets, [](int64_t value) { return value > 0; });
  if (offset == offsets.end())
    return nullptr;
  --*offset;
  slice.setStaticOffsets(offsets);
  return "an offset one too low";
}

static const char *takeOpposite(Operation *op, ImplicitLocOpBuilder &builder, Random &) {
  static const llvm::StringMap<StringRef> opposites = {
      {"arith.addf", "arith.subf"},         {"arith.subf", "arith.addf"},
      {"arith.addi", "arith.subi"},         {"arith.subi", "arith.addi"},
      {"arith.extsi", "arith.extui"},       {"arith.extui", "arith.extsi"},
      {"arith.shrsi", "arith.shrui"},       {"arith.shrui", "arith.shrsi"},
      {"arith.maxsi", "arith.maxui"},       {"arith.minsi", "arith.minui"},
      {"arith.divsi", "arith.divui"},       {"arith.sitofp", "arith.uitofp"},
      {"arith.maximumf", "arith.minimumf"}, {"arith.minimumf", "arith.maximumf"}};
  StringRef opposite = opposites.lookup(op->getName().getStringRef());
  if (opposite.empty() || !isData(op))
    return nullptr;
  OperationState state(op->getLoc(), opposite, op->getOperands(), op->getResultTypes());
  op->replaceAllUsesWith(builder.create(state));
  op->erase();
  return "the other sign";
}

static const char *negateFactor(Operation *op, ImplicitLocOpBuilder &builder, Random &) {
  if (!isa<arith::MulFOp, math::FmaOp, vector::FMAOp, math::ExpOp>(op))
    return nullptr;
  op->setOperand(0, arith::NegFOp::create(builder, op->getOperand(0)));
  return "an operand negated";
}

static const char *changeConstant(Operation *op, ImplicitLocOpBuilder &builder, Random &random) {
  auto constant = dyn_cast<arith::ConstantOp>(op);
  auto array = constant ? dyn_cast<DenseElementsAttr>(constant.getValue()) : nullptr;
  if (!constant || !isData(op) ||
      (array ? array.empty() : !isa<IntegerAttr, FloatAttr>(constant.getValue())))
    return nullptr;
  SmallVector<Attribute> values = {constant.getValue()};
  if (array)
    values = array.isSplat() ? SmallVector{array.getSplatValue<Attribute>()}
                             : llvm::to_vector(array.getValues<Attribute>());
  Attribute &value = values[random() % values.size()];
  if (auto integer = dyn_cast<IntegerAttr>(value)) {
    value = builder.getIntegerAttr(integer.getType(), integer.getValue() + 1);
  } else {
    auto real = cast<FloatAttr>(value);
    double share = std::ldexp(1.0, -static_cast<int>(random() % 16));
    double old = real.getValueAsDouble();
    value = builder.getFloatAttr(real.getType(), old == 0 ? share : old * (1 + share));
  }
  constant.setValueAttr(array ? DenseElementsAttr::get(array.getType(), values)
                              : cast<TypedAttr>(value));
  return isa<IntegerAttr>(value) ? "one too large" : "off in one of its first 16 bits";
}

static const char *shortenLoop(Operation *op, ImplicitLocOpBuilder &builder, Random &) {
  auto loop = dyn_cast<scf::ForOp>(op);
  if (!loop)
    return nullptr;
  loop.setUpperBound(arith::SubIOp::create(builder, loop.getUpperBound(), loop.getStep()));
  return "an upper bound one step too low";
}

static const char *includeBound(Operation *op, ImplicitLocOpBuilder &, Random &) {
  using Predicate = arith::CmpIPredicate;
  auto comparison = dyn_cast<arith::CmpIOp>(op);
  for (auto [strict, loose] :
       {std::pair(Predicate::slt, Predicate::sle), std::pair(Predicate::sgt, Predicate::sge),
        std::pair(Predicate::ult, Predicate::ule), std::pair(Predicate::ugt, Predicate::uge)}) {
    if (comparison && llvm::is_contained({strict, loose}, comparison.getPredicate())) {
      comparison.setPredicate(comparison.getPredicate() == strict ? loose : strict);
      return "a bound on the wrong side";
    }
  }
  return nullptr;
}

static const char *movePadding(Operation *op, ImplicitLocOpBuilder &, Random &random) {
  auto pad = dyn_cast<tensor::PadOp>(op);
  if (!pad || !pad.getLow().empty() || !pad.getHigh().empty())
    return nullptr;
  auto low = llvm::to_vector(pad.getStaticLow());
  auto high = llvm::to_vector(pad.getStaticHigh());
  size_t axis = random() % low.size();
  if (low[axis] == 0)
    return nullptr;
  --low[axis];
  ++high[axis];
  pad.setStaticLow(low);
  pad.setStaticHigh(high);
  return "padding on the wrong side";
}

static const char *dropClamp(Operation *op, ImplicitLocOpBuilder &, Random &) {
  if (!isa<arith::MinSIOp, arith::MaxSIOp, arith::MinimumFOp, arith::MaximumFOp>(op) ||
      !isData(op) || !matchPattern(op->getOperand(1), m_Constant()))
    return nullptr;
  op->replaceAllUsesWith(op->getOperands().take_front());
  op->erase();
  return "a clamp left out";
}

static const char *passThroughNarrowerType(Operation *op, ImplicitLocOpBuilder &builder,
                                           Random &random) {
  if (!isData(op) || !op->hasTrait<OpTrait::Elementwise>())
    return nullptr;
  Value result = op->getResult(0);
  Type element = getElementTypeOrSelf(result);
  Type narrow;
  if (element.isInteger() && element.getIntOrFloatBitWidth() >= 8)
    narrow = builder.getIntegerType(element.getIntOrFloatBitWidth() / 2);
  else if (element.isF64())
    narrow = builder.getF32Type();
  else if (element.isF32())
    narrow = random() % 2 == 0 ? builder.getF16Type() : builder.getBF16Type();
  else
    return nullptr;
  if (auto shaped = dyn_cast<ShapedType>(result.getType()))
    narrow = shaped.clone(narrow);
  builder.setInsertionPointAfter(op);
  Value cut = element.isInteger() ? Value(arith::TruncIOp::create(builder, narrow, result))
                                  : arith::TruncFOp::create(builder, narrow, result);
  Value back = element.isInteger() ? Value(arith::ExtSIOp::create(builder, result.getType(), cut))
                                   : arith::ExtFOp::create(builder, result.getType(), cut);
  result.replaceAllUsesExcept(back, cut.getDefiningOp());
  return "through a narrower type";
}

static const char *skipPoint(Operation *op, ImplicitLocOpBuilder &builder, Random &random) {
  auto generic = dyn_cast<linalg::GenericOp>(op);
  if (!generic || generic.getNumReductionLoops() == 0 || generic.hasDynamicShape())
    return nullptr;
  SmallVector<unsigned> loops;
  generic.getReductionDims(loops);
  Operation *yield = generic.getBody()->getTerminator();
  builder.setInsertionPoint(yield);
  Value skipped = arith::ConstantIntOp::create(builder, 1, 1);
  for (unsigned loop : loops) {
    Value point = indexConstant(
        builder, static_cast<int64_t>(random() % generic.getStaticLoopRanges()[loop]));
    skipped =
        arith::AndIOp::create(builder, skipped,
                              arith::CmpIOp::create(builder, arith::CmpIPredicate::eq,
                                                    linalg::IndexOp::create(builder, loop), point));
  }
  yield->setOperand(0,
                    arith::SelectOp::create(builder, skipped, generic.getRegionOutputArgs().front(),
                                            yield->getOperand(0)));
  return "one term of a reduction left out";
}

static const char *skipFirstTrip(Operation *op, ImplicitLocOpBuilder &builder, Random &) {
  auto loop = dyn_cast<scf::ForOp>(op);
  if (!loop)
    return nullptr;
  loop.setLowerBound(arith::AddIOp::create(builder, loop.getLowerBound(), loop.getStep()));
  return "the first iteration left out";
}

std::optional<std::string> seedFault(ModuleOp module, StringRef kind, uint64_t seed) {
  static const llvm::StringMap<std::vector<Fault>> faults = {
      {"index", {shiftMap, lowerIndex, dropOffset}},
      {"sign", {takeOpposite, negateFactor}},
      {"constant", {changeConstant}},
      {"bound", {shortenLoop, includeBound, movePadding, dropClamp}},
      {"cast", {passThroughNarrowerType}},
      {"iteration", {skipPoint, skipFirstTrip}}};
  std::vector<Operation *> ops;
  // The body of a named op is implied, so a change to it would not be written down.
  module.walk([&](Operation *op) {
    auto owner = op->getParentOfType<linalg::LinalgOp>();
    if (op != module && !op->getParentOfType<vector::MaskOp>() &&
        (!owner || isa<linalg::GenericOp>(owner)))
      ops.push_back(op);
  });
  Random random(seed);
  llvm::shuffle(ops.begin(), ops.end(), random);
  for (Operation *op : ops) {
    std::string name = op->getName().getStringRef().str();
    for (Fault fault : faults.at(kind)) {
      ImplicitLocOpBuilder builder(op->getLoc(), op);
      if (const char *done = fault(op, builder, random))
        return name + ": " + done;
    }
  }
  return std::nullopt;
}

} // namespace lockstep::bench
