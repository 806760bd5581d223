#include "compiler/cpu/CpuTarget.h"

#include "compiler/Rewriting.h"
#include "compiler/cpu/Machine.h"
#include "compiler/cpu/Passes.h"
#include "compiler/cpu/emit/Folder.h"
#include "compiler/cpu/implementations/Linking.h"
#include "compiler/cpu/lowering/OutlineLoops.h"
#include "compiler/extensions/Linked.h"
#include "compiler/intrinsics/Mapping.h"
#include "compiler/tosa/TosaStep.h"
#include "semantics/ir/Signature.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace lockstep::cpu {

static bool touches(Operation *op, function_ref<bool(Type)> matches) {
  return llvm::any_of(op->getOperandTypes(), matches) ||
         llvm::any_of(op->getResultTypes(), matches);
}

static bool isLinalg(Operation *op) {
  return isa_and_nonnull<linalg::LinalgDialect>(op->getDialect());
}

static bool usesTensors(Operation *op) { return touches(op, llvm::IsaPred<TensorType>); }

static bool usesBf16(Operation *op) {
  return touches(op, [](Type type) { return getElementTypeOrSelf(type).isBF16(); });
}

static bool usesQuant(Operation *op) {
  return touches(op,
                 [](Type type) { return isa<quant::QuantizedType>(getElementTypeOrSelf(type)); });
}

static bool multipliesInLinalg(Operation *op) {
  return (isa<arith::MulFOp>(op) && isLinalg(op->getParentOp())) || isTosaOnFloats(op);
}

static bool isAboveLlvm(Operation *op) {
  return !isa<ModuleOp>(op) && !isa_and_nonnull<LLVM::LLVMDialect>(op->getDialect());
}

/// A step is left out when nothing in the module, or made by the steps before it, is its business.
static std::vector<Step> stepsFor(ModuleOp module, FunctionOpInterface entry,
                                  const Machine &machine, const CompileOptions &options,
                                  const std::optional<Step> &mapping, StringRef linked) {
  auto has = [&](function_ref<bool(Operation *)> matches) {
    return findOp(module, matches) != nullptr;
  };
  std::vector<Step> steps;
  auto add = [&](bool needed, StringRef phase, const Twine &pass, PassKind kind = PassKind::Exact) {
    if (!needed)
      return;
    steps.push_back(Step::of(phase, "lockstep-" + pass, kind));
    steps.back().ulps = kind == PassKind::Approximates ? expandedMathUlps : 0;
  };
  bool approximates =
      has(isApproximatedMath) || has(llvm::IsaPred<linalg::SoftmaxOp>) || has(isTosaOnFloats);
  if (!has(isAboveLlvm)) {
    add(approximates, "llvm", "expand-math", PassKind::Approximates);
    add(approximates && has(usesBf16), "llvm", "expand-bf16");
    add(approximates, "llvm", "lower-to-llvm");
    add(has(leavesFloatChoice), "llvm", "pin-floats");
    add(has(usesBf16), "llvm", "move-bf16-as-bits");
    return steps;
  }

  std::string named = options.entry.empty() ? "" : "{entry=" + quoteOption(options.entry) + "}";
  std::string unit =
      llvm::formatv("{{vector-bits={0} registers={1}}", machine.unit.bits, machine.unit.registers);
  // Stand-ins compute on tensors.
  bool tensors =
      (mapping && has(isLinalg)) || has(usesTensors) || has(llvm::IsaPred<linalg::SoftmaxOp>);
  bool structured = tensors || has(isLinalg);
  bool unbuffered =
      tensors || !entry->hasAttr(signatureAttribute) || has(llvm::IsaPred<memref::CopyOp>);

  if (std::optional<Step> step = tosaStep(module, "tensors"))
    steps.push_back(*step);
  add(true, "tensors", "isolate-entry" + named);
  add(has(usesQuant), "tensors", "lower-quant");
  add(true, "tensors", "check-cpu-support{entry=" + quoteOption(options.entry) + linked + "}");
  add(structured, "tensors", "generalize-ops");
  if (structured && mapping)
    steps.push_back(*mapping);
  add(tensors, "tensors", "fuse-elementwise");
  add(machine.fusesMultiplyAdd && has(multipliesInLinalg), "tensors", "fuse-multiply-adds",
      PassKind::Reorders);
  // After fusion, which shows it constant exponents, and before anything that folds.
  add(approximates, "tensors", "expand-math", PassKind::Approximates);
  // Buffers come before tiles and vectors, so that programs written on memrefs get both too.
  add(unbuffered, "buffers", "bufferize" + named);
  add(structured, "tiles", "tile-contractions" + unit);
  add(structured || unbuffered, "vectors", "vectorize" + unit);
  add(has(llvm::IsaPred<vector::ContractionOp, vector::OuterProductOp, vector::MultiDimReductionOp,
                        vector::ScanOp>),
      "vectors", "lower-vectors", PassKind::Reorders);
  add(has(usesBf16), "vectors", "expand-bf16");
  // Last, because views of one workspace no longer show that they are apart.
  add(!module.lookupSymbol(workspaceSymbol), "workspace", "plan-workspace" + named);
  add(isLong(entry), "llvm", "outline-loops" + named);
  add(true, "llvm", "lower-to-llvm");
  add(has(usesBf16), "llvm", "move-bf16-as-bits");
  return steps;
}

namespace {

class CpuTarget : public Target {
public:
  CpuTarget(StringRef path, llvm::Triple::ArchType architecture)
      : path(path), architecture(architecture) {}

  StringRef name() const override { return path; }

  llvm::Expected<std::vector<Step>> steps(ModuleOp module,
                                          const CompileOptions &options) const override {
    auto entry = findEntry(module, options.entry);
    if (!entry)
      return entry.takeError();
    auto machine = Machine::create(architecture, options.cpu, options.features);
    if (!machine)
      return machine.takeError();
    auto mapping = intrinsics::mappingStep(module, "tensors", path, options, builtInsOf(*machine));
    if (!mapping)
      return mapping.takeError();
    auto linked = linkedNamesOption(module, options.extensions, /*hasLibdevice=*/false);
    if (!linked)
      return linked.takeError();
    return stepsFor(module, *entry, *machine, options, *mapping, *linked);
  }

  std::vector<std::string> builtIns(const CompileOptions &options) const override {
    auto machine =
        llvm::expectedToOptional(Machine::create(architecture, options.cpu, options.features));
    return machine ? builtInsOf(*machine) : std::vector<std::string>();
  }

  llvm::Error emit(ModuleOp module, const CompileOptions &options,
                   StringRef folder) const override {
    auto machine = Machine::create(architecture, options.cpu, options.features);
    if (!machine)
      return machine.takeError();
    return writeFolder(module, options, *machine, folder);
  }

private:
  StringRef path;
  llvm::Triple::ArchType architecture;
};

} // namespace

const Target &x86Target() {
  static const CpuTarget target("x86", llvm::Triple::x86_64);
  return target;
}

const Target &aarch64Target() {
  static const CpuTarget target("aarch64", llvm::Triple::aarch64);
  return target;
}

const Target &armv7Target() {
  static const CpuTarget target("armv7", llvm::Triple::arm);
  return target;
}

} // namespace lockstep::cpu
