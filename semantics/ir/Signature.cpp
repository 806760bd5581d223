#include "semantics/ir/Signature.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace lockstep {

llvm::Expected<FunctionOpInterface> findEntry(ModuleOp module, llvm::StringRef name) {
  SmallVector<FunctionOpInterface> visible;
  SmallVector<StringRef> names;
  for (auto function : module.getOps<FunctionOpInterface>()) {
    if (function.isExternal())
      continue;
    if (function.getName() == (name.empty() ? "main" : name))
      return function;
    names.push_back(function.getName());
    if (function.isPublic() && !function.getName().starts_with(wrapperPrefix))
      visible.push_back(function);
  }
  if (name.empty() && visible.size() == 1)
    return visible.front();
  std::string cause = name.empty() ? "there is no function 'main' and no single public function"
                                   : ("there is no function '" + name + "'").str();
  std::string remedy = names.empty() ? "the program defines none"
                                     : "name one with --entry: " + llvm::join(names, ", ");
  auto position = module.getLoc()->findInstanceOf<FileLineColLoc>();
  return makeProblem(ProblemKind::BadInput, cause + "; " + remedy,
                     position ? position.getFilename().getValue() : StringRef());
}

static bool isLlvmFunction(Operation *op) { return op->getName().getStringRef() == "llvm.func"; }

static llvm::Expected<RankedTensorType> asTensorType(Type type, Operation *entry) {
  auto shaped = dyn_cast<ShapedType>(type);
  Type element = shaped ? shaped.getElementType() : type;
  if (auto quantized = dyn_cast<quant::QuantizedType>(element))
    element = quantized.getStorageType();
  if (element.isIntOrIndexOrFloat() && (!shaped || shaped.hasRank()))
    return RankedTensorType::get(shaped ? shaped.getShape() : ArrayRef<int64_t>(), element);
  if (isLlvmFunction(entry))
    return makeProblem(ProblemKind::Unsupported,
                       llvm::formatv("the entry takes or returns '{0}', which does not tell what "
                                     "data it stands for; start from the program before it was "
                                     "lowered, or give the entry an attribute such as '{1} = "
                                     "(memref<4xf32>) -> f32' with the type that it had",
                                     type, loweredFromAttribute),
                       entry);
  return makeProblem(ProblemKind::Unsupported,
                     llvm::formatv("the entry takes or returns '{0}'; use integers, floats, and "
                                   "ranked tensors, memrefs or vectors of them",
                                   type),
                     entry);
}

static FunctionType functionTypeIn(Attribute attribute) {
  auto holder = dyn_cast_if_present<TypeAttr>(attribute);
  return holder ? dyn_cast<FunctionType>(holder.getValue()) : nullptr;
}

FunctionType typeBeforeLowering(FunctionOpInterface entry, std::optional<FunctionType> hint) {
  FunctionType source = functionTypeIn(entry->getAttr(signatureAttribute));
  if (!isLlvmFunction(entry) ||
      (source && entry.getNumArguments() == source.getNumInputs() + source.getNumResults()))
    return nullptr;
  FunctionType recorded = functionTypeIn(entry->getAttr(loweredFromAttribute));
  return recorded ? recorded : hint.value_or(nullptr);
}

llvm::Expected<Signature> signatureOf(FunctionOpInterface entry,
                                      std::optional<FunctionType> beforeLowering) {
  FunctionType declared = typeBeforeLowering(entry, beforeLowering);
  ArrayRef<Type> arguments = declared ? declared.getInputs() : entry.getArgumentTypes();
  ArrayRef<Type> results = declared ? declared.getResults() : entry.getResultTypes();
  for (Type type : llvm::concat<const Type>(arguments, results))
    if (auto memref = dyn_cast<MemRefType>(type); memref && !memref.isStrided())
      return makeProblem(ProblemKind::Unsupported,
                         llvm::formatv("the entry takes or returns '{0}', whose layout is not "
                                       "strided; apply normalize-memrefs first",
                                       type),
                         entry);
  if (Attribute recorded = entry->getAttr(signatureAttribute)) {
    FunctionType source = functionTypeIn(recorded);
    if (!source || !results.empty() ||
        arguments.size() != source.getNumInputs() + source.getNumResults())
      return makeProblem(ProblemKind::BadInput,
                         "'" + signatureAttribute +
                             "' must be a function type, on a function that returns nothing and "
                             "takes one buffer for each of that type's arguments and results",
                         entry);
    arguments = source.getInputs();
    results = source.getResults();
  }

  Signature signature;
  for (Type result : results) {
    auto type = asTensorType(result, entry);
    if (!type)
      return type.takeError();
    signature.outputs.push_back(*type);
  }
  for (auto [position, argument] : llvm::enumerate(arguments)) {
    auto type = asTensorType(argument, entry);
    if (!type)
      return type.takeError();
    signature.inputs.push_back(*type);
    if (isa<MemRefType>(argument)) {
      signature.outputs.push_back(*type);
      signature.updatedInputs.push_back(position);
    }
  }
  return signature;
}

} // namespace lockstep
