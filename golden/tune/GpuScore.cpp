#include "compiler/Rewriting.h"
#include "compiler/cuda/Passes.h"
#include "compiler/cuda/schedules/CountedCost.h"
#include "golden/commands/WithCase.h"
#include "golden/judge/Backend.h"
#include "golden/judge/Lowering.h"
#include "golden/tune/Scoring.h"
#include "semantics/ir/CudaToolkit.h"
#include "semantics/ir/Layers.h"
#include "semantics/ir/Process.h"

using namespace mlir;

namespace lockstep::tune {

using Launches = llvm::StringMap<cuda::CountedLaunch>;

/// The number that stands between the two texts.
static int64_t numberIn(StringRef said, StringRef before, StringRef after) {
  int64_t number = 0;
  said.split(after).first.rsplit(before).second.getAsInteger(10, number);
  return number;
}

static llvm::Error addRegisters(const Case &source, const Target &target, ModuleOp lowered,
                                StringRef arch, Launches &kernels) {
  auto assembler = findCudaTool("ptxas");
  auto scratch = assembler ? ScratchFolder::create() : assembler.takeError();
  if (llvm::Error error =
          scratch ? emitFolder(source, target, lowered, scratch->path()) : scratch.takeError())
    return error;
  auto result =
      runCommand({{*assembler, "-v", "--gpu-name", arch.str(), "--fmad=false", "kernels.ptx"},
                  scratch->path().str(),
                  source.options.deadline()});
  if (!result)
    return result.takeError();
  if (result->exitCode != 0)
    return makeProblem(ProblemKind::Unsupported, "ptxas refuses the PTX: " + result->output);
  for (StringRef said :
       llvm::drop_begin(llvm::split(result->output, "Compiling entry function '"))) {
    cuda::CountedLaunch &kernel = kernels[said.split('\'').first];
    kernel.registers = numberIn(said, " ", " registers");
    kernel.spilledBytes = numberIn(said, " ", " bytes spill stores");
    kernel.sharedBytes = numberIn(said, " ", " bytes smem");
  }
  return llvm::Error::success();
}

static llvm::Error addCounts(const Case &source, ModuleOp form, Launches &kernels) {
  auto inputs = llvm::map_to_vector(source.signature.inputs,
                                    [](RankedTensorType type) { return Tensor(type); });
  std::vector<KernelCounts> all;
  InterpreterOptions options = source.interpreterOptions();
  options.gpuCounts = &all;
  options.runsFirstBlocksOnly = true;
  // What the other blocks would have written stays undefined.
  if (llvm::Error error = interpret(form, inputs, options).takeError()) {
    Problem problem = takeProblem(std::move(error));
    if (problem.kind != ProblemKind::Undefined || all.size() < kernels.size())
      return llvm::make_error<Problem>(problem);
  }
  for (const KernelCounts &counts : all) {
    auto perBlock = [&](int64_t count) { return static_cast<double>(count) / counts.launches; };
    cuda::CountedLaunch &kernel = kernels[counts.kernel];
    kernel.loads = perBlock(counts.loads.requests);
    kernel.stores = perBlock(counts.stores.requests);
    kernel.transactions = perBlock(counts.loads.transactions + counts.stores.transactions);
    kernel.sharedPasses = perBlock(counts.sharedRequests + counts.bankConflicts);
    kernel.multiplies = perBlock(counts.multiplies);
  }
  return llvm::Error::success();
}

llvm::Expected<Score> scoreGpuCounts(StringRef program, const Options &options) {
  Score score{0};
  Report report = withCase(program, options, [&](Case &source, Report &) -> llvm::Error {
    const Target &target = *options.targetNamed("cuda");
    auto arch = cuda::Arch::find(source.options.arch.value_or(""));
    auto lowering = arch ? Lowering::run(source, target) : arch.takeError();
    if (!lowering)
      return lowering.takeError();
    if (const std::optional<Problem> &failure = lowering->failure)
      return llvm::make_error<Problem>(*failure);
    ModuleOp form = lowering->before(lowering->steps.size() - 1);
    Launches kernels;
    if (llvm::Error error = addRegisters(source, target, *lowering->last, arch->name, kernels))
      return error;
    if (llvm::Error error = addCounts(source, form, kernels))
      return error;
    for (auto call : collect<gpu::LaunchFuncOp>(form)) {
      auto countOf = [](gpu::KernelDim3 sizes) {
        return getConstantIntValue(sizes.x).value_or(1) * getConstantIntValue(sizes.y).value_or(1) *
               getConstantIntValue(sizes.z).value_or(1);
      };
      cuda::CountedLaunch launch = kernels.lookup(call.getKernelName());
      launch.blocks = countOf(call.getGridSizeOperandValues());
      launch.threads = countOf(call.getBlockSizeOperandValues());
      launch.usesTensorCores = findOp(SymbolTable::lookupSymbolIn(form, call.getKernel()),
                                      llvm::IsaPred<nvgpu::MmaSyncOp>) != nullptr;
      double cycles = cyclesOf(launch, *arch);
      score.total += cycles;
      score.layers[layerOf(call.getLoc()).str()] += cycles;
    }
    return llvm::Error::success();
  });
  if (!report.problems.empty())
    return llvm::make_error<Problem>(report.problems.front());
  return score;
}

} // namespace lockstep::tune
