#include "semantics/ir/Signature.h"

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
    if (function.isPublic())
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

static llvm::Expected<RankedTensorType> asTensorType(Type type, Operation *entry) {
  if (type.isIntOrIndexOrFloat())
    return RankedTensorType::get({}, type);
  auto shaped = dyn_cast<ShapedType>(type);
  if (shaped && shaped.hasRank() && shaped.getElementType().isIntOrIndexOrFloat())
    return RankedTensorType::get(shaped.getShape(), shaped.getElementType());
  return makeProblem(ProblemKind::Unsupported,
                     llvm::formatv("the entry takes or returns '{0}'; use integers, floats, and "
                                   "ranked tensors, memrefs or vectors of them",
                                   type),
                     entry);
}

llvm::Expected<Signature> signatureOf(FunctionOpInterface entry) {
  ArrayRef<Type> arguments = entry.getArgumentTypes();
  ArrayRef<Type> results = entry.getResultTypes();
  if (Attribute recorded = entry->getAttr(signatureAttribute)) {
    auto holder = dyn_cast<TypeAttr>(recorded);
    auto source = holder ? dyn_cast<FunctionType>(holder.getValue()) : nullptr;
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
