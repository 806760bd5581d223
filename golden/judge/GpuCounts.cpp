#include "golden/judge/GpuCounts.h"

#include "compiler/Rewriting.h"
#include "compiler/cuda/Passes.h"

using namespace mlir;

namespace lockstep {

void countGpuTraffic(const Case &source, const Lowering &lowering, ArrayRef<Tensor> inputs,
                     Report &report) {
  if (!source.options.showGpuCounts)
    return;
  ModuleOp form = *source.module;
  for (const OwningOpRef<ModuleOp> &later : lowering.forms)
    if (later && !later.get().lookupSymbol(cuda::nvvmModule))
      form = *later;
  if (!report.gpuCounts)
    report.gpuCounts.emplace();
  if (!findOp(form, llvm::IsaPred<gpu::LaunchOp, gpu::LaunchFuncOp>))
    return;
  source.announce("", "counting the kernels' accesses");
  InterpreterOptions options = source.interpreterOptions();
  options.gpuCounts = &*report.gpuCounts;
  if (llvm::Error error = interpret(form, inputs, options).takeError())
    report.notes.push_back("the counts end early: " + llvm::toString(std::move(error)));
}

} // namespace lockstep
