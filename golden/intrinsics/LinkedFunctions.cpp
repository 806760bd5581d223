#include "golden/intrinsics/LinkedFunctions.h"

#include "compiler/extensions/Linked.h"
#include "compiler/intrinsics/declarations/Library.h"

using namespace mlir;
using lockstep::intrinsics::Declaration;

namespace lockstep {

llvm::Error giveMeanings(ModuleOp program, ArrayRef<std::string> declarations) {
  if (declarations.empty() || llvm::none_of(program.getOps<func::FuncOp>(),
                                            [](func::FuncOp each) { return each.isExternal(); }))
    return llvm::Error::success();
  auto library = intrinsics::Library::load(program.getContext(), declarations);
  if (!library)
    return library.takeError();
  for (const Declaration &declaration : library->declarations()) {
    func::FuncOp implementation = declaration.implementation;
    auto declared =
        implementation ? program.lookupSymbol<func::FuncOp>(implementation.getName()) : nullptr;
    if (!declared || !declared.isExternal())
      continue;
    func::FuncOp meaning = declaration.meaning;
    if (declared.getFunctionType() != meaning.getFunctionType())
      return makeProblem(ProblemKind::BadInput,
                         llvm::formatv("'{0}' has the type {1}, and its meaning '{2}' has {3}",
                                       declared.getName(), declared.getFunctionType(),
                                       declaration.name, meaning.getFunctionType()),
                         declared);
    IRMapping values;
    meaning.getBody().cloneInto(&declared.getBody(), values);
  }
  return llvm::Error::success();
}

llvm::Expected<std::vector<std::string>> uncheckedFunctions(const Case &source) {
  auto names = linkedNames(*source.module, source.options.extensions, /*hasLibdevice=*/true);
  if (names)
    llvm::erase_if(*names, [&](const std::string &name) {
      return SymbolTable::symbolKnownUseEmpty(
          StringAttr::get(source.module.get().getContext(), name),
          &source.module.get().getBodyRegion());
    });
  return names;
}

} // namespace lockstep
