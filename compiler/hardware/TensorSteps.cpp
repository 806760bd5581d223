#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/Steps.h"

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
  if (isa<FloatType>(element))
    return llvm::formatv("hardware takes integer programs only, and this is '{0}'; use a CPU path",
                         type);
  if (!element.isSignlessIntOrIndex() || (shaped && !tensor))
    return llvm::formatv(
        "hardware takes tensors of signless integers, and this is '{0}'; use a CPU path", type);
  if (tensor && (tensor.getNumElements() == 0 || tensor.getNumElements() > maxElements))
    return llvm::formatv(
        "hardware needs tensors of 1 to {0} elements, and this is '{1}'; use a CPU path",
        maxElements, type);
  return std::nullopt;
}

static std::optional<std::string> whyNotHardware(Operation *op) {
  if (isa<scf::WhileOp>(op))
    return "hardware cannot run a loop whose trip count depends on data; use a CPU path";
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
        if (Operation *callee = call.resolveCallable())
          functions.insert(callee);
    }
  return llvm::Error::success();
}

/// The first pass that the entry still needs. From there on, a pass with nothing to do is harmless.
static StringRef firstPassFor(FunctionOpInterface entry) {
  SmallVector<KernelOp> kernels = collect<KernelOp>(entry);
  if (kernels.empty()) {
    bool isTiled = findOp(entry, [](Operation *op) { return op->hasAttr(nestAttribute); });
    return isTiled ? "streamtensor-convert-tensor-to-kernel" : "lockstep-isolate-entry";
  }
  if (llvm::any_of(kernels.front().getBody()->getTerminator()->getOperandTypes(),
                   llvm::IsaPred<ITensorType>))
    return "lockstep-fuse-kernels";
  if (holds<ITensorReadOp, ITensorWriteOp>(entry))
    return "streamtensor-materialize-kernel";
  return kernels.front().getNumResults() != 0 ? "streamtensor-comprehensive-bufferize"
                                              : "lockstep-insert-memory-ports";
}

static std::vector<Step> allSteps(const CompileOptions &options) {
  std::string board = boardOption(options);
  std::string budget = boardAndDspOptions(options);
  std::string entry = options.entry.empty() ? "" : "{entry=" + quoteOption(options.entry) + "}";
  return {
      Step::of("linalg", "lockstep-isolate-entry" + entry),
      Step::of("linalg", "lockstep-name-layers"),
      Step::of("linalg", "lockstep-generalize-ops{keep-concats=true}"),
      Step::of("linalg", "streamtensor-convert-tensor-primitive-to-linalg"),
      Step::of("linalg", "lockstep-fuse-elementwise"),
      // Last of the folding: it would put back compound ops that the next pass expands.
      Step::of("linalg", "canonicalize"),
      Step::of("linalg", "lockstep-expand-integer-ops"),
      Step::of("linalg", "lockstep-legalize-generics"),
      Step::of("tiles", "lockstep-plan-tiles" + budget),
      Step::of("tiles", "lockstep-tile-generics"),
      Step::of("itensors", "streamtensor-convert-tensor-to-kernel"),
      Step::of("itensors", "lockstep-fuse-kernels" + board),
      Step::of("itensors", "streamtensor-ensure-itensor-single-use"),
      Step::of("itensors", "streamtensor-materialize-kernel"),
      Step::of("itensors", "lockstep-pack-constants"),
      Step::of("itensors", "streamtensor-convert-itensor-empty-to-instance"),
      Step::of("itensors", "streamtensor-vectorize-itensor"),
      Step::of("streams", "streamtensor-lower-itensor-to-stream"),
      Step::of("streams", "streamtensor-comprehensive-bufferize"),
  };
}

llvm::Expected<std::vector<Step>> tensorSteps(FunctionOpInterface entry,
                                              const CompileOptions &options) {
  if (!holds<KernelOp>(entry))
    if (llvm::Error error = checkSource(entry))
      return error;
  std::vector<Step> steps = allSteps(options);
  StringRef first = firstPassFor(entry);
  steps.erase(steps.begin(),
              llvm::find_if(steps, [&](const Step &step) { return step.pass == first; }));
  return steps;
}

} // namespace lockstep::hardware
