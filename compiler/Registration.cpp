#include "compiler/Registration.h"

#include "compiler/Passes.h"
#include "compiler/cpu/Passes.h"
#include "compiler/cuda/Passes.h"
#include "compiler/hardware/Passes.h"
#include "compiler/hardware/tiles/TransformOps.h"
#include "compiler/intrinsics/Passes.h"
#include "compiler/schedules/Passes.h"
#include "semantics/ir/dataflow/Dataflow.h"

#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"

#include <mutex>

namespace lockstep {

void registerDialects(mlir::DialectRegistry &registry) {
  mlir::registerAllDialects(registry);
  mlir::registerAllExtensions(registry);
  mlir::registerBuiltinDialectTranslation(registry);
  mlir::registerLLVMDialectTranslation(registry);
  mlir::registerGPUDialectTranslation(registry);
  mlir::registerNVVMDialectTranslation(registry);
  registry.insert<dataflow::DataflowDialect>();
  hardware::registerTransformOps(registry);
  intrinsics::registerTransformOps(registry);
  schedules::registerTransformOps(registry);
}

void registerPasses() {
  static std::once_flag once;
  std::call_once(once, [] {
    mlir::registerAllPasses();
    registerSharedPasses();
    cpu::registerCpuPasses();
    cuda::registerCudaPasses();
    intrinsics::registerIntrinsicPasses();
    hardware::registerHardwarePasses();
    schedules::registerSchedulePasses();
  });
}

} // namespace lockstep
