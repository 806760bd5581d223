#include "golden/passes/Convention.h"

#include "semantics/ir/Sizes.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"

using namespace mlir;

namespace lockstep {

/// Fills buffers for results. It is a large number in any type, so an unwritten element shows.
static constexpr uint8_t filler = 0x5A;

/// Null unless an attribute says what the entry's own type stands for.
static FunctionType recordedType(FunctionOpInterface entry) {
  auto recorded = entry->getAttrOfType<TypeAttr>(signatureAttribute);
  return recorded ? dyn_cast<FunctionType>(recorded.getValue())
                  : typeBeforeLowering(entry, std::nullopt);
}

static FunctionType typeOf(FunctionOpInterface entry) {
  if (auto sizes = llvm::expectedToOptional(RunTimeSizes::of(entry)); sizes && sizes->isPadded)
    if (auto own = llvm::expectedToOptional(signatureOf(entry))) {
      Signature outside = sizes->outside(*own);
      return FunctionType::get(entry.getContext(), llvm::to_vector_of<Type>(outside.inputs),
                               llvm::to_vector_of<Type>(outside.outputs));
    }
  if (FunctionType recorded = recordedType(entry))
    return recorded;
  return FunctionType::get(entry.getContext(), entry.getArgumentTypes(), entry.getResultTypes());
}

static Type storedElement(Type type) {
  Type element = getElementTypeOrSelf(type);
  auto quantized = dyn_cast<quant::QuantizedType>(element);
  return quantized ? quantized.getStorageType() : element;
}

static ArrayRef<int64_t> shapeOf(Type type) {
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped && shaped.hasRank() ? shaped.getShape() : ArrayRef<int64_t>();
}

/// Lowering drops signs and makes an index an i64.
static bool areAlikeIntegers(Type first, Type second) {
  return first.isIntOrIndex() && second.isIntOrIndex() && elementBits(first) == elementBits(second);
}

static bool holdSameValues(Type first, Type second) {
  Type a = storedElement(first);
  Type b = storedElement(second);
  return (a == b || areAlikeIntegers(a, b)) &&
         succeeded(verifyCompatibleShape(shapeOf(first), shapeOf(second)));
}

static bool holdSameValues(TypeRange first, TypeRange second) {
  return llvm::equal(first, second, [](Type a, Type b) { return holdSameValues(a, b); });
}

/// The value whose buffer `value` shares if bufferizing works in place, or null.
static Value stepBack(Value value) {
  auto result = dyn_cast<OpResult>(value);
  Operation *op = result ? result.getOwner() : nullptr;
  if (isa_and_nonnull<memref::CastOp, tensor::CastOp, bufferization::ToBufferOp,
                      bufferization::ToTensorOp>(op))
    return op->getOperand(0);
  if (auto writer = dyn_cast_if_present<DestinationStyleOpInterface>(op))
    return writer.getTiedOpOperand(result)->get();
  if (auto loop = dyn_cast_if_present<LoopLikeOpInterface>(op);
      loop && isa<TensorType>(value.getType()))
    if (OpOperand *start = loop.getTiedLoopInit(result))
      return start->get();
  return nullptr;
}

/// The position of the argument that the function returns as `result`, if it does.
static std::optional<size_t> argumentReturnedAs(FunctionOpInterface function, size_t result) {
  for (Block &block : function.getFunctionBody()) {
    Operation &last = block.back();
    if (!last.hasTrait<OpTrait::ReturnLike>() || result >= last.getNumOperands())
      continue;
    Value value = last.getOperand(result);
    while (Value earlier = stepBack(value))
      value = earlier;
    auto argument = dyn_cast<BlockArgument>(value);
    if (argument && argument.getOwner() == &function.front() && isa<ShapedType>(value.getType()))
      return argument.getArgNumber();
  }
  return std::nullopt;
}

/// The positions in `whole` of `part`, if there is just one way to find it there.
static std::optional<SmallVector<size_t>> findOnlySubsequence(TypeRange whole, TypeRange part) {
  SmallVector<size_t> early;
  SmallVector<size_t> late;
  for (size_t at = 0; at < whole.size(); ++at) {
    size_t mirrored = whole.size() - 1 - at;
    if (early.size() < part.size() && holdSameValues(whole[at], part[early.size()]))
      early.push_back(at);
    if (late.size() < part.size() &&
        holdSameValues(whole[mirrored], part[part.size() - 1 - late.size()]))
      late.insert(late.begin(), mirrored);
  }
  return early.size() == part.size() && early == late ? std::optional(early) : std::nullopt;
}

/// Which of the arguments of `before` are those of `after`: by location, by use, or by type.
static std::optional<SmallVector<size_t>> findKeptArguments(FunctionOpInterface before,
                                                            FunctionOpInterface after) {
  SmallVector<size_t> located;
  SmallVector<size_t> used;
  for (BlockArgument argument : before.getArguments()) {
    if (located.size() < after.getNumArguments() &&
        argument.getLoc() == after.getArgument(located.size()).getLoc())
      located.push_back(argument.getArgNumber());
    if (!argument.use_empty())
      used.push_back(argument.getArgNumber());
  }
  auto locations = llvm::map_range(before.getArguments(), [](Value v) { return v.getLoc(); });
  if (DenseSet<Location>(locations.begin(), locations.end()).size() != before.getNumArguments())
    located.clear();
  for (const SmallVector<size_t> &kept : {located, used}) {
    auto types =
        llvm::map_to_vector(kept, [&](size_t at) { return before.getArgumentTypes()[at]; });
    if (holdSameValues(types, after.getArgumentTypes()))
      return kept;
  }
  return findOnlySubsequence(before.getArgumentTypes(), after.getArgumentTypes());
}

Convention Convention::of(FunctionOpInterface source) {
  Convention convention;
  convention.function = recordedType(source) ? nullptr : source;
  convention.type = typeOf(source);
  for (size_t position : llvm::seq(convention.type.getNumResults()))
    convention.outputs.push_back({Place::Result, position});
  for (auto [position, type] : llvm::enumerate(convention.type.getInputs())) {
    convention.arguments.push_back({Argument::Input, position});
    if (isa<MemRefType>(type))
      convention.outputs.push_back({Place::Argument, position});
  }
  return convention;
}

/// A result stays, or is dropped because it is an argument, or becomes one at the end.
bool Convention::followResults(FunctionType later, size_t addedArguments) {
  bool allHaveAPlace = type.getNumResults() == later.getNumResults() + addedArguments;
  SmallVector<Type> inputs(type.getInputs());
  SmallVector<Type> results;
  SmallVector<Place> places;
  for (auto [position, result] : llvm::enumerate(type.getResults())) {
    std::optional<size_t> same =
        allHaveAPlace || !function ? std::nullopt : argumentReturnedAs(function, position);
    if (same) {
      places.push_back({Place::Argument, *same});
    } else if (addedArguments > 0 && isa<TensorType, BaseMemRefType>(result)) {
      places.push_back({Place::Argument, inputs.size()});
      inputs.push_back(result);
      const Place *output = llvm::find_if(outputs, [&](const Place &place) {
        return place.kind == Place::Result && place.position == position;
      });
      arguments.push_back({Argument::BufferForOutput, size_t(output - outputs.begin())});
    } else {
      places.push_back({Place::Result, results.size()});
      results.push_back(result);
    }
  }
  for (Place &place : outputs)
    if (place.kind == Place::Result)
      place = places[place.position];
  type = FunctionType::get(type.getContext(), inputs, results);
  return holdSameValues(results, later.getResults());
}

bool Convention::followArguments(FunctionOpInterface entry, FunctionType later) {
  if (later.getNumInputs() >= type.getNumInputs())
    return holdSameValues(type.getInputs(), later.getInputs());
  std::optional<SmallVector<size_t>> kept;
  if (function && !recordedType(entry))
    kept = findKeptArguments(function, entry);
  if (!kept)
    return false;
  for (Place &place : outputs) {
    if (place.kind != Place::Argument)
      continue;
    if (const size_t *found = llvm::find(*kept, place.position); found != kept->end())
      place.position = found - kept->begin();
    else if (arguments[place.position].kind == Argument::Input)
      place = {Place::UntouchedInput, arguments[place.position].position};
    else
      return false;
  }
  arguments = llvm::map_to_vector(*kept, [&](size_t at) { return arguments[at]; });
  return true;
}

/// What the entry would take and give once bufferized, for a jump from tensors to `llvm.func`.
static FunctionType bufferized(FunctionType type, bool resultsAreArguments) {
  auto convert = [](Type value) -> Type {
    auto tensor = dyn_cast<RankedTensorType>(value);
    return tensor ? MemRefType::get(tensor.getShape(), tensor.getElementType()) : value;
  };
  auto inputs = llvm::map_to_vector(type.getInputs(), convert);
  auto results = llvm::map_to_vector(type.getResults(), convert);
  if (resultsAreArguments)
    inputs.append(std::exchange(results, {}));
  return FunctionType::get(type.getContext(), inputs, results);
}

llvm::Expected<Convention> Convention::follow(FunctionOpInterface entry) const {
  Convention next = *this;
  bool isRecorded = recordedType(entry) != nullptr;
  next.isLlvm = isa<LLVM::LLVMFuncOp>(entry) && !isRecorded;
  FunctionType later =
      next.isLlvm ? bufferized(type, entry.getResultTypes().empty()) : typeOf(entry);
  size_t added = std::max(later.getNumInputs(), type.getNumInputs()) - type.getNumInputs();
  bool followed =
      next.followResults(later, added) && next.followArguments(entry, later) &&
      llvm::all_of(next.outputs, [&](const Place &place) {
        return place.kind != Place::Argument || isa<MemRefType>(later.getInput(place.position));
      });
  if (!followed)
    return makeProblem(ProblemKind::Unsupported,
                       llvm::formatv("the entry's type has changed from '{0}' to '{1}', and it is "
                                     "not plain which value became which",
                                     type, later),
                       entry);
  next.type = later;
  next.function = next.isLlvm || isRecorded ? nullptr : entry;
  return next;
}

static Tensor retyped(Tensor tensor, Type element) {
  if (tensor.elementType() == element || !areAlikeIntegers(tensor.elementType(), element))
    return tensor;
  Tensor copy(RankedTensorType::get(tensor.shape(), element));
  llvm::copy(tensor.bytes(), copy.mutableBytes().begin());
  return copy;
}

/// The set that `inputs` are, or else one of their shapes.
static const InputSet &setLike(ArrayRef<Tensor> inputs, ArrayRef<InputSet> sets) {
  for (bool byValue : {true, false})
    for (const InputSet &set : sets)
      if (llvm::equal(set.inputs, inputs, [&](const Tensor &a, const Tensor &b) {
            return a.shape() == b.shape() && (!byValue || a.bytes() == b.bytes());
          }))
        return set;
  return sets.front();
}

llvm::Expected<std::vector<Tensor>> Convention::run(ModuleOp variant, ArrayRef<Tensor> inputs,
                                                    InterpreterOptions options,
                                                    ArrayRef<InputSet> sets) const {
  auto entry = findEntry(variant, options.entry);
  if (!entry)
    return entry.takeError();
  FunctionType called = isLlvm ? type : typeOf(*entry);
  if (isLlvm)
    options.signature = type;

  std::vector<Tensor> passed;
  for (auto [argument, parameter] : llvm::zip(arguments, called.getInputs())) {
    Type element = storedElement(parameter);
    if (argument.kind == Argument::Input) {
      passed.push_back(retyped(inputs[argument.position], element));
      continue;
    }
    ArrayRef<int64_t> shape = setLike(inputs, sets).outputs[argument.position].shape();
    Tensor &buffer = passed.emplace_back(RankedTensorType::get(shape, element));
    llvm::fill(buffer.mutableBytes(), filler);
    buffer.clearUnusedBits();
  }
  auto all = interpret(variant, passed, options);
  if (!all)
    return all;

  std::vector<Tensor> found;
  for (auto [place, like] : llvm::zip(outputs, sets.front().outputs)) {
    size_t at = place.position;
    if (place.kind == Place::Argument)
      at = called.getNumResults() +
           llvm::count_if(called.getInputs().take_front(at), llvm::IsaPred<MemRefType>);
    found.push_back(
        retyped(place.kind == Place::UntouchedInput ? inputs[at] : (*all)[at], like.elementType()));
  }
  return found;
}

Form Convention::formOf(ModuleOp module, ArrayRef<InputSet> sets) const {
  return {module, [convention = *this, sets](ModuleOp variant, ArrayRef<Tensor> inputs,
                                             const InterpreterOptions &options) {
            return convention.run(variant, inputs, options, sets);
          }};
}

} // namespace lockstep
