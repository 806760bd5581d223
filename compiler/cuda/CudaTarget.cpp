#include "compiler/cuda/CudaTarget.h"

#include "compiler/Rewriting.h"
#include "compiler/cpu/Passes.h"
#include "compiler/cuda/Arch.h"
#include "compiler/cuda/Passes.h"
#include "compiler/cuda/emit/Folder.h"
#include "compiler/cuda/schedules/TensorCores.h"
#include "compiler/extensions/Linked.h"
#include "compiler/groups/Group.h"
#include "compiler/intrinsics/Mapping.h"
#include "compiler/schedules/Passes.h"
#include "compiler/tosa/TosaStep.h"
#include "semantics/ir/Signature.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace lockstep::cuda {

template <typename... Kinds>
static bool hasElements(Operation *op) {
  auto matches = [](Type type) { return isa<Kinds...>(getElementTypeOrSelf(type)); };
  return llvm::any_of(op->getOperandTypes(), matches) ||
         llvm::any_of(op->getResultTypes(), matches);
}

namespace {

/// A step is left out when nothing in the module, or made by the steps before it, is its business.
class Pipeline {
public:
  Pipeline(ModuleOp module, const CompileOptions &options, const Arch &arch)
      : module(module), options(options),
        named(options.entry.empty() ? "" : "entry=" + quoteOption(options.entry)),
        onGpu("arch=" + arch.name.str()),
        sums(has(groups::reducesFloats) ? PassKind::Reorders : PassKind::Exact) {}

  llvm::Expected<std::vector<Step>> steps(FunctionOpInterface entry) {
    if (module.lookupSymbol(nvvmModule))
      return all;
    if (!has(llvm::IsaPred<gpu::GPUModuleOp>)) {
      if (llvm::Error error =
              has(llvm::IsaPred<gpu::LaunchOp>) ? llvm::Error::success() : addTensors())
        return error;
      addKernels(entry);
    }
    if (!module.lookupSymbol(cpu::workspaceSymbol))
      add("launches", "plan-workspace", named);
    add("nvvm", "lower-to-nvvm");
    return all;
  }

private:
  bool has(function_ref<bool(Operation *)> matches) const {
    return findOp(module, matches) != nullptr;
  }

  Step &add(StringRef phase, StringRef pass, const std::string &settings = "",
            PassKind kind = PassKind::Exact) {
    return all.emplace_back(
        Step::of(phase, "lockstep-" + pass + (settings.empty() ? "" : "{" + settings + "}"), kind));
  }

  llvm::Error addTensors() {
    auto linked = linkedNamesOption(module, options.extensions, /*hasLibdevice=*/true);
    if (!linked)
      return linked.takeError();
    auto mapping = intrinsics::mappingStep(module, "tensors", "cuda", options);
    if (!mapping)
      return mapping.takeError();
    if (std::optional<Step> step = tosaStep(module, "tensors"))
      all.push_back(*step);
    add("tensors", "isolate-entry", named);
    if (has(hasElements<quant::QuantizedType>))
      add("tensors", "lower-quant");
    add("tensors", "check-cpu-support", "device=GPU " + named + *linked);
    if (has(llvm::IsaPred<scf::ForOp>))
      add("tensors", "unroll-tensor-loops");
    add("tensors", "generalize-ops");
    if (*mapping)
      all.push_back(**mapping);
    // Before Winograd, so that the cost model counts one instruction for a plain convolution too.
    if (sums == PassKind::Reorders)
      add("tensors", "fuse-multiply-adds", "", sums);
    if (options.winograd.value_or(sums == PassKind::Reorders))
      add("tensors", "use-winograd", onGpu + (options.winograd ? " always=true" : ""),
          PassKind::Reorders)
          .needsFiniteValues = true;
    add("tensors", "fuse-elementwise");
    if (has(isApproximatedMath) || has(llvm::IsaPred<linalg::SoftmaxOp>) || has(isTosaOnFloats))
      add("tensors", "expand-math", "", PassKind::Approximates).ulps = expandedMathUlps;
    add("tensors", "expand-integer-ops");
    return llvm::Error::success();
  }

  /// Kernels are made on tensors, where what may be fused is plain to see. The steps that reorder
  /// come first, so that all later forms have to agree bit for bit.
  void addKernels(FunctionOpInterface entry) {
    add("tensors", "choose-gpu-schedules", onGpu);
    add("kernels", "tile-for-tensor-cores", "", sums);
    add("kernels", "reduce-in-blocks", "", sums);
    add("launches", "tile-in-shared-memory");
    add("launches", "map-to-threads", onGpu);
    if (!entry->hasAttr(signatureAttribute) || has(llvm::IsaPred<memref::CopyOp>) ||
        has(llvm::IsaPred<bufferization::ToTensorOp>)) {
      add("launches", "bufferize", named);
      add("launches", "map-to-threads", onGpu);
    }
    add("launches", "launch-the-rest");
    add("launches", "outline-kernels");
  }

  ModuleOp module;
  const CompileOptions &options;
  std::string named, onGpu;
  PassKind sums;
  std::vector<Step> all;
};

class CudaTarget : public Target {
public:
  StringRef name() const override { return "cuda"; }

  llvm::Expected<std::vector<Step>> steps(ModuleOp module,
                                          const CompileOptions &options) const override {
    auto entry = findEntry(module, options.entry);
    auto arch = entry ? Arch::find(options.arch) : entry.takeError();
    if (!arch)
      return arch.takeError();
    auto steps = Pipeline(module, options, *arch).steps(*entry);
    if (llvm::Error error =
            steps ? schedules::addSteps(*steps, module, name(), options,
                                        {"lockstep-use-winograd", "lockstep-fuse-elementwise"})
                  : steps.takeError())
      return error;
    return steps;
  }

  std::vector<std::string> builtIns(const CompileOptions &) const override {
    return {tensorCoreFamily.str()};
  }

  llvm::Error emit(ModuleOp module, const CompileOptions &options,
                   StringRef folder) const override {
    auto arch = Arch::find(options.arch);
    return arch ? writeFolder(module, options, *arch, folder) : arch.takeError();
  }
};

} // namespace

const Target &cudaTarget() {
  static const CudaTarget target;
  return target;
}

} // namespace lockstep::cuda
