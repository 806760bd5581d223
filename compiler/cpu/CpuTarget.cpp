#include "compiler/cpu/CpuTarget.h"

#include "compiler/Rewriting.h"
#include "compiler/cpu/Machine.h"
#include "compiler/cpu/Passes.h"
#include "compiler/cpu/emit/Folder.h"
#include "compiler/cpu/implementations/Linking.h"
#include "compiler/cpu/lowering/OutlineLoops.h"
#include "compiler/extensions/Linked.h"
#include "compiler/groups/Group.h"
#include "compiler/intrinsics/Mapping.h"
#include "compiler/intrinsics/declarations/LaneProducts.h"
#include "compiler/schedules/Passes.h"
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

static bool isNarrowConstant(Operation *op) {
  return isa<arith::ConstantOp>(op) && touches(op, [](Type type) {
           auto element = dyn_cast<IntegerType>(getElementTypeOrSelf(type));
           return isa<TensorType>(type) && element && element.getWidth() > 1 &&
                  element.getWidth() < 8;
         });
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
  auto withUnit = [&](StringRef pass, const std::string &more = "") {
    return llvm::formatv("{0}{{vector-bits={1} registers={2}{3}}", pass, machine.unit.bits,
                         machine.unit.registers, more)
        .str();
  };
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
  PassKind sums = has(groups::reducesFloats) ? PassKind::Reorders : PassKind::Exact;
  add(tensors && has(isNarrowConstant), "tensors", "widen-narrow-weights");
  const intrinsics::LaneProducts *kind = laneProductsOf(machine);
  bool bytes = tensors && kind && intrinsics::mayUseBuiltIns(module);
  add(bytes && kind->factorBits == 16 && options.winograd.value_or(true), "tensors",
      withUnit("use-byte-winograd"));
  if (tensors && options.winograd.value_or(sums == PassKind::Reorders)) {
    add(true, "tensors",
        withUnit("use-cpu-winograd", std::string(machine.fusesMultiplyAdd ? " fma=true" : "") +
                                         (options.winograd ? " always=true" : "")),
        PassKind::Reorders);
    steps.back().needsFiniteValues = true;
  }
  add(tensors, "tensors", "choose-layouts", sums);
  add(tensors, "tensors", withUnit("split-reductions"), sums);
  std::string products = kind ? "products=" + kind->family.str() : "";
  add(bytes, "tensors", "prepare-byte-products{" + products + "}");
  // After fusion, which shows it constant exponents, and before anything that folds.
  add(approximates, "tensors", "expand-math", PassKind::Approximates);
  add(tensors, "kernels",
      withUnit("make-kernels", " threads=" + std::to_string(options.threads) +
                                   (machine.multipliesByLane() ? " by-lane=true" : "") +
                                   (kind ? " " : "") + products));
  // What is left, and programs written on memrefs, get tiles and vectors on buffers.
  add(unbuffered, "buffers", "bufferize" + named);
  add(structured, "tiles", withUnit("tile-contractions"));
  add(structured || unbuffered, "vectors",
      withUnit("vectorize", options.profiles ? " enclose=true" : ""));
  add(has(llvm::IsaPred<vector::ContractionOp, vector::OuterProductOp, vector::MultiDimReductionOp,
                        vector::ScanOp>),
      "vectors", "lower-vectors", PassKind::Reorders);
  add(has(usesBf16), "vectors", "expand-bf16");
  // Last, because views of one workspace no longer show that they are apart.
  add(!module.lookupSymbol(workspaceSymbol), "workspace", "plan-workspace" + named);
  add(isLong(entry) || options.threads > 1 || options.profiles, "llvm", "outline-loops" + named);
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
    std::vector<Step> steps = stepsFor(module, *entry, *machine, options, *mapping, *linked);
    if (llvm::Error error = schedules::addSteps(
            steps, module, path, options,
            {"lockstep-use-byte-winograd", "lockstep-use-cpu-winograd", "lockstep-choose-layouts"}))
      return error;
    return steps;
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
