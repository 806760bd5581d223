#include "compiler/Rewriting.h"
#include "compiler/cuda/Passes.h"
#include "compiler/cuda/emit/Printable.h"
#include "compiler/cuda/lowering/Lowerings.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Dialect/Vector/Transforms/VectorRewritePatterns.h"

using namespace mlir;

namespace lockstep::cuda {

#define GEN_PASS_DEF_LOWERTONVVM
#include "compiler/cuda/Passes.h.inc"

static constexpr llvm::StringLiteral preparations =
    "lockstep-expand-bf16,"
    "gpu.module(memref-expand,expand-strided-metadata,lower-affine,convert-scf-to-cf,"
    "convert-math-to-llvm,convert-arith-to-llvm)";
static constexpr llvm::StringLiteral cleanUps =
    "reconcile-unrealized-casts,canonicalize,cse,lockstep-pin-floats";

/// Upstream's patterns. Its own pass would insist on libdevice for ops that PTX has exactly.
static LogicalResult convert(gpu::GPUModuleOp kernels) {
  MLIRContext *context = kernels.getContext();
  RewritePatternSet flattening(context);
  vector::populateVectorShapeCastLoweringPatterns(flattening);
  vector::populateVectorBroadcastLoweringPatterns(flattening);
  vector::populateVectorInsertExtractStridedSliceTransforms(flattening);
  vector::populateVectorFromElementsUnrollPatterns(flattening);
  applyWithoutFolding(kernels, std::move(flattening));

  LowerToLLVMOptions options(context);
  options.useBarePtrCallConv = true;
  LLVMTypeConverter converter(context, options);
  configureGpuToNVVMTypeConverter(converter);
  RewritePatternSet patterns(context);
  populateGpuToNVVMConversionPatterns(converter, patterns);
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  populateFinalizeMemRefToLLVMConversionPatterns(converter, patterns);
  populateFuncToLLVMConversionPatterns(converter, patterns);
  populateVectorToLLVMConversionPatterns(converter, patterns);
  ub::populateUBToLLVMConversionPatterns(converter, patterns);
  LLVMConversionTarget target(*context);
  target.addLegalDialect<NVVM::NVVMDialect>();
  target.addLegalOp<gpu::GPUModuleOp>();
  return applyPartialConversion(kernels, target, std::move(patterns));
}

namespace {

struct LowerToNvvm : impl::LowerToNvvmBase<LowerToNvvm> {
  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    registry.insert<NVVM::NVVMDialect>();
  }

  /// `scratch` holds the one module, so that the passes leave the others alone.
  LogicalResult lower(ModuleOp scratch, gpu::GPUModuleOp kernels) {
    prepareArithmetic(kernels);
    OpPassManager preparing = parsePipeline(preparations);
    if (failed(runPipeline(preparing, scratch)) || failed(convert(kernels)))
      return failure();
    lowerTensorCores(kernels);
    OpPassManager cleaning = parsePipeline(cleanUps);
    if (failed(runPipeline(cleaning, scratch)))
      return failure();
    Operation *left = findOp(kernels, [&](Operation *op) {
      return op != kernels && !isa<LLVM::LLVMDialect, NVVM::NVVMDialect>(op->getDialect());
    });
    if (left)
      return emitError(left->getLoc())
             << "this '" << left->getName() << "' has no lowering to NVVM";
    return success();
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (module.lookupSymbol(nvvmModule))
      return;
    if (failed(checkPrintable(module)))
      return signalPassFailure();
    auto source = module.lookupSymbol<gpu::GPUModuleOp>(kernelsModule);
    OpBuilder builder(source);
    auto scratch = ModuleOp::create(builder, source.getLoc());
    gpu::GPUModuleOp kernels = source.clone();
    kernels.setSymName(nvvmModule);
    scratch.push_back(kernels);
    if (failed(lower(scratch, kernels)))
      return signalPassFailure();
    kernels->moveAfter(source);
    scratch.erase();
    for (auto launch : collect<gpu::LaunchFuncOp>(module))
      launch.setKernelAttr(
          SymbolRefAttr::get(kernels.getSymNameAttr(), launch.getKernel().getNestedReferences()));
  }
};

} // namespace

} // namespace lockstep::cuda
