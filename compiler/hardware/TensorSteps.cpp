#include "compiler/Passes.h"
#include "compiler/hardware/Steps.h"
#include "compiler/hardware/host/DataDependence.h"
#include "compiler/hardware/itensors/Kernels.h"
#include "compiler/hardware/linalg/SplitRowSums.h"
#include "compiler/intrinsics/Mapping.h"
#include "semantics/ir/dataflow/Parts.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

/// Counters and addresses are 32 bits wide, and counting cycles visits every one.
static constexpr int64_t maxElements = int64_t{1} << 27;
static constexpr int64_t maxIterations = int64_t{1} << 32;

static std::optional<std::string> whyNotHardware(Type type) {
  if (type.getAbstractType().getName() == "tosa.shape") // Lowering leaves none.
    return std::nullopt;
  auto tensor = dyn_cast<RankedTensorType>(type);
  auto shaped = dyn_cast<ShapedType>(type);
  Type element = getElementTypeOrSelf(type);
  if (shaped && !shaped.hasStaticShape())
    return llvm::formatv(
        "hardware needs static shapes, and this is '{0}'; give every dimension a size", type);
  bool isNumber =
      element.isSignlessIntOrIndex() ||
      isa<Float16Type, BFloat16Type, Float32Type, Float64Type, quant::QuantizedType>(element);
  if (!isNumber || (shaped && !tensor))
    return llvm::formatv("hardware takes tensors of signless integers, f16, bf16, f32 and f64, and "
                         "this is '{0}'; use a CPU path",
                         type);
  if (tensor && (tensor.getNumElements() == 0 || tensor.getNumElements() > maxElements))
    return llvm::formatv(
        "hardware needs tensors of 1 to {0} elements, and this is '{1}'; use a CPU path",
        maxElements, type);
  return std::nullopt;
}

static std::optional<std::string> whyNotHardware(Operation *op) {
  for (Type type : llvm::concat<Type>(op->getOperandTypes(), op->getResultTypes()))
    if (auto reason = whyNotHardware(type))
      return reason;
  if (auto linalgOp = dyn_cast<linalg::LinalgOp>(op)) {
    int64_t iterations = 1;
    for (int64_t extent : linalgOp.getStaticLoopRanges())
      iterations = std::min(iterations * extent, maxIterations + 1);
    if (iterations > maxIterations)
      return llvm::formatv("hardware takes at most {0} iterations in one op; use a CPU path",
                           maxIterations);
  }
  return std::nullopt;
}

/// Refuses at once, and in the source's own terms, what no pass could take.
static llvm::Error checkSource(FunctionOpInterface entry) {
  auto refuse = [](const Twine &reason, Operation *op) {
    return makeProblem(ProblemKind::Unsupported, reason, op);
  };
  if (entry.getNumResults() == 0)
    return refuse("hardware needs an entry that returns tensors; use a CPU path", entry);
  for (Type type : llvm::concat<const Type>(entry.getArgumentTypes(), entry.getResultTypes())) {
    if (auto reason = whyNotHardware(type))
      return refuse(*reason, entry);
    if (!isa<RankedTensorType>(type))
      return refuse("hardware takes and returns tensors; give a scalar rank 0", entry);
  }
  SetVector<Operation *> functions;
  functions.insert(entry);
  for (size_t next = 0; next < functions.size(); ++next)
    for (Operation *op : collect<Operation *>(functions[next])) {
      if (auto reason = whyNotHardware(op))
        return refuse(*reason, op);
      if (auto call = dyn_cast<CallOpInterface>(op))
        if (Operation *callee = call.resolveCallable(); callee && !isHostFunction(callee))
          functions.insert(callee);
    }
  return llvm::Error::success();
}

/// The same for what `steps` leave of a copy.
static llvm::Error checkSourceAfter(ArrayRef<Step> steps, FunctionOpInterface entry) {
  OwningOpRef<ModuleOp> copy = entry->getParentOfType<ModuleOp>().clone();
  for (const Step &step : steps)
    if (llvm::Error error = runStep(*copy, step))
      return error;
  return checkSource(copy->lookupSymbol<FunctionOpInterface>(entry.getName()));
}

static bool isDataflow(Operation *op) { return isa_and_present<DataflowDialect>(op->getDialect()); }

static bool usesQuant(Operation *op) {
  auto isQuantized = [](Type type) {
    return isa<quant::QuantizedType>(getElementTypeOrSelf(type));
  };
  return llvm::any_of(op->getOperandTypes(), isQuantized) ||
         llvm::any_of(op->getResultTypes(), isQuantized);
}

static bool makesFloats(Operation *op) {
  return llvm::any_of(op->getResultTypes(),
                      [](Type type) { return isa<FloatType>(getElementTypeOrSelf(type)); });
}

static bool usesITensors(Operation *op) {
  return llvm::any_of(op->getOperandTypes(), llvm::IsaPred<ITensorType>) ||
         llvm::any_of(op->getResultTypes(), llvm::IsaPred<ITensorType>);
}

llvm::Expected<std::vector<Step>> tensorSteps(FunctionOpInterface entry, StringRef target,
                                              const CompileOptions &options) {
  Operation *module = entry->getParentOp();
  Operation *own = hardwareOf(entry);
  SmallVector<KernelOp> kernels = collect<KernelOp>(own);
  // Parts of a program may be at different levels. Each pass leaves alone what is below its own.
  auto has = [&](function_ref<bool(Operation *)> matches) {
    return findOp(module, matches) != nullptr;
  };
  bool hasNests = has([](Operation *op) { return op->hasAttr(nestAttribute); });
  bool isSource = !hasNests && kernels.empty();
  bool atLinalg = llvm::any_of(runsOf(entry), hasUntiledOps);
  bool atTiles = atLinalg || hasNests;
  bool atKernels = atTiles || llvm::any_of(kernels, isFusable);
  bool atITensors = atKernels || has(usesITensors);
  bool atStreams =
      atITensors || holds<StreamCastOp>(own) ||
      llvm::any_of(kernels, [](KernelOp kernel) { return kernel.getNumResults() > 0; });

  std::vector<Step> steps;
  auto add = [&](bool needed, StringRef phase, const Twine &pass) {
    if (needed)
      steps.push_back(Step::of(phase, pass));
  };
  std::string named = options.entry.empty() ? "" : "{entry=" + quoteOption(options.entry) + "}";
  // Inlining would undo the outlining.
  bool hasHostFunctions = lockstep::findOp(module, isHostFunction) != nullptr;
  add(isSource && !has(isDataflow) && !hasHostFunctions && !isSequence(entry), "linalg",
      "lockstep-isolate-entry" + named);
  bool hasHostWork = kernels.empty() && has(isDataDependentLoop);
  add(hasHostWork, "linalg", "lockstep-outline-host-work");
  if (kernels.empty())
    if (llvm::Error error = hasHostWork ? checkSourceAfter(steps, entry) : checkSource(entry))
      return error;
  add(has(usesQuant), "linalg", "streamtensor-lower-quantize-ops");
  add(holds<TensorChunkOp>(own), "linalg", "streamtensor-decompose-tensor-ops{only-chunks=true}");
  add(atLinalg && holds<scf::ForOp>(module), "linalg", "lockstep-raise-tiled-loops");
  add(atLinalg, "linalg", "lockstep-name-layers");
  add(atLinalg, "linalg", "lockstep-generalize-ops{keep-concats=true}");
  auto mapping = intrinsics::mappingStep(cast<ModuleOp>(module), "linalg", target, options);
  if (!mapping)
    return mapping.takeError();
  if (const std::optional<Step> &step = *mapping; step && atLinalg)
    steps.push_back(*step);
  add(atLinalg, "linalg", "lockstep-split-sliced-ops");
  add(atLinalg, "linalg", "streamtensor-convert-tensor-primitive-to-linalg");
  add(atLinalg, "linalg", "lockstep-absorb-cheap-ops");
  add(atLinalg, "linalg", "lockstep-fuse-elementwise");
  // Whoever names a budget wants the most from it.
  if (atLinalg && options.dsp && has(isLongRowSum))
    steps.push_back(Step::of("linalg", "lockstep-split-row-sums", PassKind::Reorders));
  // After fusion, which shows it constant exponents, and before anything that folds.
  if (lockstep::findOp(module, isApproximatedMath) ||
      lockstep::findOp(module, llvm::IsaPred<linalg::SoftmaxOp>)) {
    steps.push_back(Step::of("linalg", "lockstep-expand-math", PassKind::Approximates));
    steps.back().ulps = expandedMathUlps;
  }
  // Last of the folding: it would put back compound ops that the next pass expands. It makes one
  // rounding of two conversions, and it miscompiles some `scf.while` loops.
  if (isSource && !hasHostWork && !hasHostFunctions)
    steps.push_back(Step::of("linalg", "canonicalize",
                             has(llvm::IsaPred<arith::TruncFOp, arith::MaxNumFOp, arith::MinNumFOp>)
                                 ? PassKind::Reorders
                                 : PassKind::Exact));
  add(atLinalg, "linalg", "lockstep-expand-integer-ops");
  add(atLinalg, "linalg", "lockstep-legalize-generics");
  add(atLinalg, "tiles", "lockstep-plan-tiles" + boardAndDspOptions(options));
  add(atLinalg, "tiles", "lockstep-tile-generics");
  add(atTiles, "itensors", "streamtensor-convert-tensor-to-kernel");
  add(atKernels, "itensors", "lockstep-fuse-kernels" + boardOption(options));
  add(atITensors && !kernels.empty(), "itensors", "streamtensor-simplify-task-structure");
  add(atITensors, "itensors", "streamtensor-ensure-itensor-single-use");
  add(atITensors, "itensors", "streamtensor-materialize-kernel");
  add(atITensors, "itensors", "lockstep-pack-constants");
  add(atITensors, "itensors", "streamtensor-convert-itensor-empty-to-instance");
  add(atITensors, "itensors", "streamtensor-vectorize-itensor");
  add(atITensors, "itensors", "lockstep-pack-weights" + boardOption(options));
  if (atITensors ? has(makesFloats) : holds<vector::MultiDimReductionOp>(own))
    steps.push_back(Step::of("itensors", "lockstep-build-sum-trees", PassKind::Reorders));
  add(atITensors, "streams", "streamtensor-lower-itensor-to-stream");
  add(atStreams, "streams", "streamtensor-comprehensive-bufferize");
  return steps;
}

} // namespace lockstep::hardware
