// Hands a program its inputs, runs it and collects its outputs.
#include "semantics/interp/Interpreter.h"

#include "semantics/interp/dialects/Dialects.h"

#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace lockstep {

using namespace interp;

namespace {

/// One call of the entry.
class EntryCall {
public:
  EntryCall(Machine &machine, FunctionOpInterface entry, const Function &function)
      : machine(machine), entry(entry), function(function), frame(machine, function) {}

  std::vector<Tensor> run(const Signature &signature, ArrayRef<Tensor> inputs) {
    SmallVector<View> arguments;
    for (const Tensor &input : inputs)
      arguments.push_back(pass(arguments.size(), input.type(), &input));
    size_t resultCount = signature.outputs.size() - signature.updatedInputs.size();
    bool resultsAreArguments = entry->hasAttr(signatureAttribute);
    SmallVector<View> results;
    for (size_t i = 0; resultsAreArguments && i < resultCount; ++i)
      results.push_back(pass(inputs.size() + i, signature.outputs[i], nullptr));
    if (machine.failed() || !frame.runToEnd(function.start.target))
      return {};

    for (auto [reg, type] : llvm::zip(function.results, signature.outputs)) {
      results.push_back(reg.isView ? frame.view(reg) : allocate(type, 0));
      if (!reg.isView && !machine.failed())
        results.back().buffer->write(0, frame.lanes(reg), reg.bytes);
    }
    for (unsigned position : signature.updatedInputs)
      results.push_back(arguments[position]);
    std::vector<Tensor> outputs;
    for (auto [view, type] : llvm::zip(results, signature.outputs))
      outputs.push_back(collect(view, type.getElementType(), outputs.size()));
    return outputs;
  }

private:
  View allocate(RankedTensorType type, Mark mark) {
    return machine.allocate(type.getShape(), elementBytesOf(type), mark);
  }

  /// Sets an argument, to `input` or else to a buffer for a result.
  View pass(size_t position, RankedTensorType type, const Tensor *input) {
    if (!type.hasStaticShape() || !layoutOf(type.getElementType()))
      machine.fail(ProblemKind::Unsupported,
                   llvm::formatv("the interpreter cannot pass a buffer for '{0}'", type));
    Type parameter = entry.getArgumentTypes()[position];
    auto memref = dyn_cast<MemRefType>(parameter);
    auto shaped = dyn_cast<ShapedType>(parameter);
    if (shaped && (failed(verifyCompatibleShape(shaped, type)) ||
                   elementBytesOf(shaped) != elementBytesOf(type)))
      machine.fail(ProblemKind::BadInput, llvm::formatv("argument {0} is '{1}', which cannot hold "
                                                        "'{2}'",
                                                        position, parameter, type));
    if (machine.failed())
      return View();
    Mark mark = input ? 0 : machine.markFor(entry);
    View view =
        memref ? allocateMemRef(machine, memref, type.getShape(), mark) : allocate(type, mark);
    if (machine.failed())
      return View();
    if (input)
      view.write({{const_cast<uint8_t *>(input->bytes().data())}, rowMajorStrides(view.sizes)});
    Reg reg = function.arguments[position];
    if (reg.isView)
      frame.view(reg) = view;
    else if (isa<LLVM::LLVMPointerType>(parameter))
      frame.setInteger(reg, int64_t(machine.addressOf(view.buffer)));
    else if (reg.bytes == view.buffer->size())
      frame.set(reg, view.buffer->lanes());
    else
      machine.fail(ProblemKind::BadInput, "argument " + Twine(position) + " is not a buffer");
    return view;
  }

  Tensor collect(const View &view, Type elementType, size_t number) {
    View dense = frame.copyOf(view);
    if (machine.failed())
      return {};
    Lanes lanes = dense.buffer->lanes();
    for (int64_t at = 0; lanes.marks && at < dense.buffer->size(); ++at) {
      if (!lanes.marks[at])
        continue;
      SmallVector<int64_t> element = delinearize(at / dense.elementBytes, dense.strides);
      machine.failUndefined(lanes.marks[at], llvm::formatv("element [{0}] of output {1}",
                                                           llvm::iterator_range(element), number)
                                                 .str());
      return {};
    }
    Tensor tensor(RankedTensorType::get(dense.sizes, elementType));
    std::copy_n(lanes.data, tensor.bytes().size(), tensor.mutableBytes().begin());
    tensor.clearUnusedBits();
    return tensor;
  }

  Machine &machine;
  FunctionOpInterface entry;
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
    if (std::string place = describeLocation(failure.op->getLoc()); !place.empty())
      use += " at " + place;
  }
  return makeProblem(ProblemKind::Undefined, "an undefined value from " + what + " reaches " + use,
                     origin);
}

llvm::Expected<std::vector<Tensor>> interpret(ModuleOp module, ArrayRef<Tensor> inputs,
                                              const InterpreterOptions &options) {
  llvm::Expected<FunctionOpInterface> entry = findEntry(module, options.entry);
  if (!entry)
    return entry.takeError();
  llvm::Expected<Signature> signature = signatureOf(*entry);
  if (!signature)
    return signature.takeError();
  if (llvm::Error error = checkInputs(*signature, inputs, *entry))
    return error;

  // Only a failure among very many origins takes more than one run; see `Machine`.
  for (uint64_t markWeight = 1, origin = 0;; markWeight *= 255) {
    Machine machine(options, markWeight);
    std::vector<Tensor> outputs;
    if (const Function *function = machine.function(*entry))
      outputs = EntryCall(machine, *entry, *function).run(*signature, inputs);
    if (!machine.failure)
      return outputs;
    const Machine::Failure &failure = *machine.failure;
    if (!failure.mark)
      return makeProblem(failure.kind, failure.message, failure.op ? failure.op : *entry);
    origin += (failure.mark - 1) * markWeight;
    if (origin + markWeight * 255 >= machine.origins.size())
      return reportUndefined(machine.origins[origin], failure);
  }
}

} // namespace lockstep
