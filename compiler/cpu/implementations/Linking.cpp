#include "compiler/cpu/implementations/Linking.h"

#include "compiler/cpu/implementations/CCall.h"
#include "compiler/cpu/implementations/Vetting.h"
#include "compiler/intrinsics/Mapping.h"
#include "compiler/intrinsics/calls/StandIn.h"
#include "compiler/intrinsics/declarations/BuiltIns.h"
#include "compiler/intrinsics/declarations/Copies.h"
#include "compiler/intrinsics/declarations/LaneProducts.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/Linker/Linker.h"

using lockstep::intrinsics::Declaration;

namespace lockstep::cpu {

std::vector<std::string> builtInsOf(const Machine &machine) {
  return intrinsics::builtInFamilies(machine.path(),
                                     [&](llvm::StringRef feature) { return machine.has(feature); });
}

const intrinsics::LaneProducts *laneProductsOf(const Machine &machine) {
  for (const std::string &family : builtInsOf(machine))
    if (const intrinsics::LaneProducts *kind = intrinsics::findLaneProducts(family))
      return kind;
  return nullptr;
}

llvm::Expected<const Declaration *> declarationOf(mlir::FunctionOpInterface function,
                                                  const intrinsics::Library &library) {
  auto name = function->getAttrOfType<mlir::StringAttr>(intrinsics::standsForAttribute);
  if (!name || function.isExternal())
    return nullptr;
  const Declaration *declaration = library.find(name);
  if (!declaration)
    return makeProblem(ProblemKind::BadInput,
                       "this form uses the intrinsic '" + name.getValue() +
                           "'; give the file that declares it with --intrinsics");
  if (function->getAttr(intrinsics::digestAttribute) !=
      mlir::StringAttr::get(function.getContext(), declaration->digest))
    return makeProblem(ProblemKind::BadInput,
                       "'" + name.getValue() +
                           "' has changed since this form was mapped onto it; compile the "
                           "source program again",
                       declaration->meaning);
  return declaration;
}

llvm::Expected<LinkedImplementations>
LinkedImplementations::find(mlir::ModuleOp module, llvm::Module &code,
                            llvm::ArrayRef<std::string> files) {
  LinkedImplementations found;
  if (llvm::Error error = intrinsics::Library::loadFor(module, files).moveInto(found.library))
    return error;
  for (auto function : module.getOps<mlir::LLVM::LLVMFuncOp>()) {
    auto declaration = declarationOf(function, found.library);
    if (!declaration)
      return declaration.takeError();
    if (*declaration)
      found.standIns.emplace_back(code.getFunction(function.getName()), *declaration);
  }
  return found;
}

/// A program that only moves bf16 has it as i16.
static llvm::Value *castBits(llvm::IRBuilder<> &builder, llvm::Value *value, llvm::Type *type) {
  if (value->getType() == type || !type->isArrayTy())
    return builder.CreateBitCast(value, type);
  llvm::Value *rows = llvm::PoisonValue::get(type);
  for (unsigned row : llvm::seq<unsigned>(type->getArrayNumElements()))
    rows = builder.CreateInsertValue(
        rows,
        castBits(builder, builder.CreateExtractValue(value, row), type->getArrayElementType()),
        row);
  return rows;
}

static llvm::Expected<llvm::Value *> callLinked(llvm::IRBuilder<> &builder, llvm::Function &standIn,
                                                const Declaration &declaration,
                                                const Machine &machine) {
  auto code = translateImplementation(declaration, standIn.getContext(), machine);
  if (!code)
    return code.takeError();
  llvm::Module &program = *standIn.getParent();
  if (llvm::Linker::linkModules(program, std::move(*code)))
    return makeProblem(ProblemKind::Internal, "LLVM cannot link '" + declaration.name + "'");
  llvm::Function &callee = *program.getFunction(implementationSymbol);
  callee.setName("");
  callee.setLinkage(llvm::GlobalValue::PrivateLinkage);
  callee.addFnAttr(llvm::Attribute::AlwaysInline);
  llvm::SmallVector<llvm::Value *> arguments;
  for (auto [given, taken] : llvm::zip(standIn.args(), callee.args()))
    arguments.push_back(castBits(builder, &given, taken.getType()));
  return builder.CreateCall(&callee, arguments);
}

llvm::Error LinkedImplementations::link(const Machine &machine) const {
  for (auto [standIn, declaration] : standIns) {
    standIn->removeFnAttr(llvm::Attribute::NoInline);
    // A form that was mapped for one processor still compiles for another.
    if (declaration->isBuiltIn &&
        !llvm::is_contained(builtInsOf(machine), intrinsics::familyOf(declaration->name)))
      continue;
    if (llvm::Error error = vetImplementation(*declaration, machine))
      return error;
    if (declaration->kind == Declaration::None || declaration->kind == Declaration::Module)
      continue;
    standIn->deleteBody();
    standIn->setLinkage(llvm::GlobalValue::PrivateLinkage);
    standIn->addFnAttr(llvm::Attribute::AlwaysInline);
    llvm::IRBuilder<> builder(llvm::BasicBlock::Create(standIn->getContext(), "", standIn));
    auto result = declaration->kind != Declaration::Ir
                      ? callC(builder, *standIn, *declaration)
                      : callLinked(builder, *standIn, *declaration, machine);
    if (!result)
      return result.takeError();
    if (standIn->getReturnType()->isVoidTy())
      builder.CreateRetVoid();
    else
      builder.CreateRet(castBits(builder, *result, standIn->getReturnType()));
  }
  return llvm::Error::success();
}

llvm::Expected<std::vector<LinkedSource>>
LinkedImplementations::copySources(llvm::StringRef folder) const {
  std::vector<std::string> paths;
  std::vector<LinkedSource> sources;
  for (const Declaration *declaration : llvm::make_second_range(standIns)) {
    if (declaration->kind != Declaration::C)
      continue;
    for (const std::string &path : declaration->sources) {
      size_t position = llvm::find(paths, path) - paths.begin();
      if (position == paths.size()) {
        paths.push_back(path);
        sources.push_back({.flags = {"-O2", "-ffp-contract=off"}});
      }
      llvm::append_range(sources[position].flags, declaration->flags);
    }
  }
  auto names = copyWithSources(paths, folder, "sources");
  if (!names)
    return names.takeError();
  for (auto [source, name] : llvm::zip(sources, *names))
    source.file = name;
  llvm::erase_if(sources, [](const LinkedSource &source) { return !source.file.ends_with(".c"); });
  return sources;
}

} // namespace lockstep::cpu
