#include "compiler/Rewriting.h"
#include "compiler/cpu/Passes.h"
#include "compiler/cpu/buffers/Buffers.h"
#include "semantics/ir/Signature.h"

#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotModuleBufferize.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace lockstep::cpu {

#define GEN_PASS_DEF_BUFFERIZEENTRY
#include "compiler/cpu/Passes.h.inc"

static LogicalResult bufferizeTensors(ModuleOp module, func::FuncOp entry) {
  for (auto [position, type] : llvm::enumerate(entry.getArgumentTypes()))
    if (isa<TensorType>(type))
      entry.setArgAttr(position, bufferization::BufferizationDialect::kWritableAttrName,
                       BoolAttr::get(module.getContext(), false));

  bufferization::OneShotBufferizationOptions options;
  options.bufferizeFunctionBoundaries = true;
  options.allowReturnAllocsFromLoops = true;
  options.setFunctionBoundaryTypeConversion(bufferization::LayoutMapOption::IdentityLayoutMap);
  bufferization::BufferizationState state;
  if (failed(bufferization::runOneShotModuleBufferize(module, options, state)))
    return failure();

  // A loop that updates a tensor in place no longer needs to carry it.
  RewritePatternSet patterns(module.getContext());
  scf::ForOp::getCanonicalizationPatterns(patterns, module.getContext());
  applyWithoutFolding(module, std::move(patterns));
  removeRedundantOps(module);
  return success();
}

static MemRefType bufferTypeFor(Type type) {
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped ? MemRefType::get(shaped.getShape(), shaped.getElementType())
                : MemRefType::get({}, type);
}

/// Calls `visit` with the position of each element of `type`, as numbers and as index values.
static void forEachElement(OpBuilder &builder, Location loc, VectorType type,
                           function_ref<void(ArrayRef<int64_t>, ValueRange)> visit) {
  SmallVector<int64_t> strides = computeStrides(type.getShape());
  for (int64_t linear = 0; linear < type.getNumElements(); ++linear) {
    SmallVector<int64_t> position = delinearize(linear, strides);
    visit(position, llvm::map_to_vector(position, [&](int64_t at) -> Value {
            return arith::ConstantIndexOp::create(builder, loc, at);
          }));
  }
}

static Value loadArgument(OpBuilder &builder, Location loc, Value buffer, Type type) {
  auto vectorType = dyn_cast<VectorType>(type);
  if (!vectorType)
    return memref::LoadOp::create(builder, loc, buffer, ValueRange{});
  SmallVector<Value> elements;
  forEachElement(builder, loc, vectorType, [&](ArrayRef<int64_t>, ValueRange indices) {
    elements.push_back(memref::LoadOp::create(builder, loc, buffer, indices));
  });
  return vector::FromElementsOp::create(builder, loc, vectorType, elements);
}

/// Makes the code that computes `result` write to `output` instead of a buffer of its own.
static bool computeInPlace(Value result, Value output) {
  while (isa_and_nonnull<memref::CollapseShapeOp, memref::ExpandShapeOp, memref::CastOp>(
      result.getDefiningOp()))
    result = result.getDefiningOp()->getOperand(0);
  auto allocation = result.getDefiningOp<memref::AllocOp>();
  if (!allocation || allocation->getParentRegion() != output.getParentRegion() ||
      !output.getParentRegion()->hasOneBlock())
    return false;
  MemRefType type = allocation.getType();
  if (!type.hasStaticShape() || type != bufferTypeFor(type))
    return false;
  OpBuilder builder(allocation);
  if (type != output.getType())
    output = memref::ReinterpretCastOp::create(builder, allocation.getLoc(), type, output, 0,
                                               type.getShape(), computeStrides(type.getShape()));
  allocation.replaceAllUsesWith(output);
  allocation.erase();
  return true;
}

static void storeResult(OpBuilder &builder, Location loc, Value result, Value output) {
  if (auto vectorType = dyn_cast<VectorType>(result.getType()))
    forEachElement(builder, loc, vectorType, [&](ArrayRef<int64_t> position, ValueRange indices) {
      Value element = vector::ExtractOp::create(builder, loc, result, position);
      memref::StoreOp::create(builder, loc, element, output, indices);
    });
  else if (!isa<MemRefType>(result.getType()))
    memref::StoreOp::create(builder, loc, result, output, ValueRange{});
  else if (!computeInPlace(result, output))
    memref::CopyOp::create(builder, loc, result, output);
}

static void passEverythingInBuffers(func::FuncOp entry) {
  Block &body = entry.front();
  auto builder = OpBuilder::atBlockBegin(&body);
  for (BlockArgument argument : body.getArguments()) {
    Type type = argument.getType();
    if (isa<MemRefType>(type))
      continue;
    auto uses = llvm::to_vector(llvm::make_pointer_range(argument.getUses()));
    argument.setType(bufferTypeFor(type));
    Value loaded = loadArgument(builder, argument.getLoc(), argument, type);
    for (OpOperand *use : uses)
      use->set(loaded);
  }

  SmallVector<Value> outputs;
  for (Type type : entry.getResultTypes())
    outputs.push_back(body.addArgument(bufferTypeFor(type), entry.getLoc()));
  for (func::ReturnOp exit : collect<func::ReturnOp>(entry)) {
    builder.setInsertionPoint(exit);
    for (auto [position, output] : llvm::enumerate(outputs))
      storeResult(builder, exit.getLoc(), exit.getOperand(position), output);
    exit.getOperandsMutable().clear();
  }
  entry.setFunctionType(builder.getFunctionType(body.getArgumentTypes(), {}));
  entry.removeArgAttrsAttr();
  entry.removeResAttrsAttr();
}

namespace {

struct BufferizeEntry : impl::BufferizeEntryBase<BufferizeEntry> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto function = dyn_cast_or_null<func::FuncOp>(entryOrDiagnose(module, entry).getOperation());
    if (!function)
      return signalPassFailure();
    FunctionType source = function.getFunctionType();
    if (failed(bufferizeTensors(module, function)))
      return signalPassFailure();
    if (!function->hasAttr(signatureAttribute)) {
      passEverythingInBuffers(function);
      function->setAttr(signatureAttribute, TypeAttr::get(source));
    }

    // Upstream would copy strided views with a function from its run-time library.
    for (memref::CopyOp copy : collect<memref::CopyOp>(module)) {
      OpBuilder builder(copy);
      AffineMap same = builder.getMultiDimIdentityMap(copy.getSource().getType().getRank());
      if (copy.getSource() != copy.getTarget())
        createCopy(builder, copy.getLoc(), copy.getSource(), same, copy.getTarget(), same);
      copy.erase();
    }
  }
};

} // namespace

} // namespace lockstep::cpu
