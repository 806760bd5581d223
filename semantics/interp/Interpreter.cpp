// Hands a program its inputs, runs it and collects its outputs.
#include "semantics/interp/Interpreter.h"

#include "semantics/interp/Boundary.h"
#include "semantics/interp/arithmetic/Exactness.h"
#include "semantics/ir/Sizes.h"

#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace lockstep {

using namespace interp;

namespace {

/// One call of the entry.
class EntryCall {
public:
  /// `declared` is the entry's type before it was lowered, or null.
  EntryCall(Machine &machine, FunctionOpInterface entry, FunctionType declared,
            const Function &function)
      : machine(machine), entry(entry), declared(declared), function(function),
        frame(machine, function) {}

  std::vector<Tensor> run(const Signature &signature, ArrayRef<Tensor> inputs) {
    SmallVector<View> arguments;
    for (const Tensor &input : inputs)
      arguments.push_back(makeArgument(arguments.size(), input.type(), &input));
    // Any further parameter is a buffer for a result.
    for (size_t i = inputs.size(); i < parameters().size(); ++i)
      arguments.push_back(makeArgument(i, signature.outputs[i - inputs.size()], nullptr));
    if (machine.failed())
      return {};
    SmallVector<View> results =
        declared ? callLowered(frame, entry, declared, arguments) : call(arguments);
    llvm::append_range(results, ArrayRef(arguments).drop_front(inputs.size()));
    for (unsigned position : signature.updatedInputs)
      results.push_back(arguments[position]);
    std::vector<Tensor> outputs;
    for (auto [view, type] : llvm::zip(results, signature.outputs))
      outputs.push_back(
          tensorOf(frame, view, type.getElementType(), "output " + std::to_string(outputs.size())));
    return outputs;
  }

private:
  ArrayRef<Type> parameters() { return declared ? declared.getInputs() : entry.getArgumentTypes(); }

  /// A copy of `input`, or else a buffer for a result.
  View makeArgument(size_t position, RankedTensorType type, const Tensor *input) {
    if (!type.hasStaticShape() || !layoutOf(type.getElementType()))
      machine.fail(ProblemKind::Unsupported,
                   llvm::formatv("the interpreter cannot pass a buffer for '{0}'", type));
    Type parameter = parameters()[position];
    auto memref = dyn_cast<MemRefType>(parameter);
    auto shaped = dyn_cast<ShapedType>(parameter);
    if (shaped && (failed(verifyCompatibleShape(shaped, type)) ||
                   elementBytesOf(shaped) != elementBytesOf(type)))
      machine.fail(ProblemKind::BadInput, llvm::formatv("argument {0} is '{1}', which cannot hold "
                                                        "'{2}'",
                                                        position, parameter, type));
    if (machine.failed())
      return View();
    if (input)
      return viewOf(machine, *input, parameter);
    Mark mark = machine.markFor(entry);
    return memref ? allocateMemRef(machine, memref, type.getShape(), mark)
                  : machine.allocate(type.getShape(), elementBytesOf(type), mark);
  }

  SmallVector<View> call(ArrayRef<View> arguments) {
    for (auto [position, reg, view] : llvm::enumerate(function.arguments, arguments)) {
      if (reg.isView)
        frame.view(reg) = view;
      else if (isa<LLVM::LLVMPointerType>(parameters()[position]))
        frame.setInteger(reg, int64_t(machine.addressOf(view.buffer)));
      else if (reg.bytes == view.buffer->size())
        frame.set(reg, view.buffer->lanes());
      else
        machine.fail(ProblemKind::BadInput, "argument " + Twine(position) + " is not a buffer");
    }
    SmallVector<View> results;
    if (!machine.failed() && frame.runToEnd(function.start.target))
      for (auto [reg, type] : llvm::zip(function.results, entry.getResultTypes()))
        results.push_back(viewOf(frame, reg, type));
    return results;
  }

  Machine &machine;
  FunctionOpInterface entry;
  FunctionType declared;
  const Function &function;
  Frame frame;
};

} // namespace

static llvm::Error checkInputs(const Signature &signature, ArrayRef<Tensor> inputs,
                               Operation *entry) {
  if (inputs.size() != signature.inputs.size())
    return makeProblem(ProblemKind::BadInput,
                       llvm::formatv("the entry takes {0} inputs, and {1} were given",
                                     signature.inputs.size(), inputs.size()),
                       entry);
  for (auto [position, input, type] : llvm::enumerate(inputs, signature.inputs))
    if (input.elementType() != type.getElementType() ||
        failed(verifyCompatibleShape(input.shape(), type.getShape())))
      return makeProblem(
          ProblemKind::BadInput,
          llvm::formatv("input {0} must be '{1}', and is '{2}'", position, type, input.type()),
          entry);
  return llvm::Error::success();
}

static llvm::Error reportUndefined(Operation *origin, const Machine::Failure &failure) {
  std::string what = isa<FunctionOpInterface>(origin)
                         ? "a result buffer that was never written"
                         : ("'" + origin->getName().getStringRef() + "'").str();
  std::string use = failure.message;
  if (failure.op) {
    use += (" in '" + failure.op->getName().getStringRef() + "'").str();
    if (std::string place = describeLocation(nearestPlaced(failure.op)->getLoc()); !place.empty())
      use += " at " + place;
  }
  return makeProblem(ProblemKind::Undefined, "an undefined value from " + what + " reaches " + use,
                     nearestPlaced(origin));
}

static llvm::Expected<std::vector<Tensor>> callEntry(ModuleOp module, FunctionOpInterface entry,
                                                     const Signature &signature,
                                                     ArrayRef<Tensor> inputs,
                                                     const InterpreterOptions &options) {
  if (llvm::Error error = checkInputs(signature, inputs, entry))
    return error;
  FunctionType declared = typeBeforeLowering(entry, options.signature);
  // A C caller would go through the wrapper, so that is checked too.
  if (auto wrapper =
          module.lookupSymbol<FunctionOpInterface>((wrapperPrefix + entry.getName()).str());
      declared && wrapper && !wrapper.isExternal())
    entry = wrapper;

  // Only a failure among very many origins takes more than one run; see `Machine`.
  for (uint64_t markWeight = 1, origin = 0;; markWeight *= 255) {
    Machine machine(options, markWeight);
    if (options.gpuCounts)
      options.gpuCounts->clear();
    std::vector<Tensor> outputs;
    if (const Function *function = machine.function(entry))
      outputs = EntryCall(machine, entry, declared, *function).run(signature, inputs);
    if (options.overflows)
      *options.overflows = overflowsOf(machine, module);
    if (options.steps)
      *options.steps = machine.stepsTaken();
    if (!machine.failure)
      return outputs;
    const Machine::Failure &failure = *machine.failure;
    if (!failure.mark)
      return makeProblem(failure.kind, failure.message,
                         nearestPlaced(failure.op ? failure.op : entry));
    origin += (failure.mark - 1) * markWeight;
    if (origin + markWeight * 255 >= machine.origins.size())
      return reportUndefined(machine.origins[origin], failure);
  }
}

llvm::Expected<std::vector<Tensor>> interpret(ModuleOp module, ArrayRef<Tensor> inputs,
                                              const InterpreterOptions &options) {
  auto entry = findEntry(module, options.entry);
  auto signature = entry ? signatureOf(*entry, options.signature) : entry.takeError();
  auto sizes = signature ? RunTimeSizes::of(*entry) : signature.takeError();
  if (!sizes)
    return sizes.takeError();
  if (llvm::Error error = checkInputs(sizes->outside(*signature), inputs, *entry))
    return error;
  auto values = sizes->measure(inputs);
  if (!values)
    return values.takeError();
  if (!sizes->isPadded)
    return callEntry(module, *entry, *signature, inputs, options);
  auto outputs = callEntry(module, *entry, *signature, sizes->pad(inputs, *values), options);
  if (outputs)
    sizes->crop(*outputs, *values);
  return outputs;
}

bool isInterpreted(OperationName name) {
  return name.isRegistered() && knownOps().rules.contains(name.getStringRef());
}

} // namespace lockstep
