#include "compiler/Rewriting.h"
#include "compiler/cuda/Passes.h"
#include "compiler/cuda/emit/Printable.h"
#include "compiler/cuda/lowering/Lowerings.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;

namespace lockstep::cuda {

#define GEN_PASS_DEF_LOWERTONVVM
#include "compiler/cuda/Passes.h.inc"

/// Arithmetic is converted first, since the GPU's own conversion would call libdevice for it.
static constexpr llvm::StringLiteral conversions =
    "lockstep-expand-bf16,"
    "gpu.module(memref-expand,expand-strided-metadata,lower-affine,convert-scf-to-cf,"
    "convert-vector-to-llvm,convert-math-to-llvm,convert-arith-to-llvm,"
    "convert-gpu-to-nvvm{use-bare-ptr-memref-call-conv=true},convert-ub-to-llvm)";
static constexpr llvm::StringLiteral cleanUps =
    "reconcile-unrealized-casts,canonicalize,cse,lockstep-pin-floats";

namespace {

struct LowerToNvvm : impl::LowerToNvvmBase<LowerToNvvm> {
  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    parsePipeline(conversions).getDependentDialects(registry);
  }

  /// `scratch` holds the one module, so that the passes leave the others alone.
  LogicalResult lower(ModuleOp scratch, gpu::GPUModuleOp kernels) {
    prepareArithmetic(kernels);
    OpPassManager converting = parsePipeline(conversions);
    if (failed(runPipeline(converting, scratch)))
      return failure();
    lowerTensorCores(kernels);
    OpPassManager cleaning = parsePipeline(cleanUps);
    if (failed(runPipeline(cleaning, scratch)))
      return failure();
    Operation *left = findOp(kernels, [&](Operation *op) {
      return op != kernels && !isa<LLVM::LLVMDialect, NVVM::NVVMDialect>(op->getDialect());
    });
    if (left)
      return emitError(left->getLoc()) << "this '" << left->getName() << "' has no lowering to NVVM";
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
