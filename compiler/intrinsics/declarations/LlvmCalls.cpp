#include "compiler/intrinsics/declarations/LlvmCalls.h"

#include "compiler/NearNames.h"
#include "compiler/Rewriting.h"

#include "mlir/Target/LLVMIR/TypeToLLVM.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/DerivedTypes.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using llvm::formatv;
using llvm::Intrinsic::IITDescriptor;

namespace lockstep::intrinsics {

static llvm::Error badCall(LLVM::CallIntrinsicOp call, const Twine &text) {
  return makeProblem(ProblemKind::BadInput, "'" + call.getIntrin() + "' " + text,
                     describeLocation(call.getLoc()));
}

/// With and without the suffixes that name types.
static std::string suggestIntrinsics(StringRef name) {
  std::vector<StringRef> known;
  for (llvm::Intrinsic::ID id = 1; id < llvm::Intrinsic::num_intrinsics; ++id)
    known.push_back(llvm::Intrinsic::getBaseName(id));
  for (; name.contains('.'); name = name.rsplit('.').first)
    if (std::string near = suggestNames(name, known); !near.empty())
      return near;
  return {};
}

/// Takes one type off the front of LLVM's table, and says what it allows.
static std::string takeType(ArrayRef<IITDescriptor> &table) {
  IITDescriptor entry = table.consume_front();
  switch (entry.Kind) {
  case IITDescriptor::Void:
    return "()";
  case IITDescriptor::Half:
    return "f16";
  case IITDescriptor::BFloat:
    return "bf16";
  case IITDescriptor::Float:
    return "f32";
  case IITDescriptor::Double:
    return "f64";
  case IITDescriptor::Integer:
    return formatv("i{0}", entry.Integer_Width);
  case IITDescriptor::Pointer:
    return "!llvm.ptr";
  case IITDescriptor::Vector:
    return formatv(entry.Vector_Width.isScalable() ? "vector<[{0}]x{1}>" : "vector<{0}x{1}>",
                   entry.Vector_Width.getKnownMinValue(), takeType(table));
  case IITDescriptor::Struct: {
    std::vector<std::string> fields(entry.Struct_NumElements);
    llvm::for_each(fields, [&](std::string &field) { field = takeType(table); });
    return "!llvm.struct<(" + llvm::join(fields, ", ") + ")>";
  }
  case IITDescriptor::Argument: {
    IITDescriptor::ArgKind kind = entry.getArgumentKind();
    return formatv("T{0}{1}", entry.getArgumentNumber(),
                   kind == IITDescriptor::AK_AnyInteger  ? " of integers"
                   : kind == IITDescriptor::AK_AnyFloat  ? " of floats"
                   : kind == IITDescriptor::AK_AnyVector ? " of lanes"
                                                         : "");
  }
  case IITDescriptor::SameVecWidthArgument:
    return formatv("{1} in T{0}'s shape", entry.getArgumentNumber(), takeType(table));
  case IITDescriptor::ExtendArgument:
    return formatv("T{0} widened", entry.getArgumentNumber());
  case IITDescriptor::TruncArgument:
    return formatv("T{0} narrowed", entry.getArgumentNumber());
  case IITDescriptor::VecElementArgument:
    return formatv("T{0}'s element", entry.getArgumentNumber());
  case IITDescriptor::VarArg:
    return "...";
  default:
    return "another type";
  }
}

static llvm::Error checkTypes(LLVM::CallIntrinsicOp call, llvm::Intrinsic::ID id) {
  SmallVector<IITDescriptor> entries;
  llvm::Intrinsic::getIntrinsicInfoTableEntries(id, entries);
  ArrayRef<IITDescriptor> table = entries;
  std::string result = takeType(table);
  std::vector<std::string> operands;
  while (!table.empty())
    operands.push_back(takeType(table));
  if (llvm::is_contained(operands, "..."))
    return badCall(call, "takes any number of operands, which is not supported");
  if (operands.size() != call.getArgs().size())
    return badCall(call, formatv("takes {0} operands, but is given {1}", operands.size(),
                                 call.getArgs().size()));

  llvm::LLVMContext context;
  LLVM::TypeToLLVMIRTranslator translator(context);
  auto translate = [&](Type type) { return translator.translateType(type); };
  auto *given = llvm::FunctionType::get(
      call.getResults() ? translate(call.getResults().getType()) : llvm::Type::getVoidTy(context),
      llvm::map_to_vector(call.getArgs().getTypes(), translate), /*isVarArg=*/false);
  auto written =
      FunctionType::get(call.getContext(), call.getArgs().getTypes(), call.getResultTypes());
  SmallVector<llvm::Type *> overloads;
  if (!llvm::Intrinsic::getIntrinsicSignature(id, given, overloads))
    return badCall(call, formatv("has the type ({0}) -> {1}, but is called as {2}",
                                 llvm::join(operands, ", "), result, written));
  StringRef base = llvm::Intrinsic::getBaseName(id);
  if (std::string name = llvm::Intrinsic::getNameNoUnnamedTypes(id, overloads);
      call.getIntrin() != base && call.getIntrin() != name)
    return badCall(
        call, formatv("is called as {0}, and for those types its name is '{1}'", written, name));
  return llvm::Error::success();
}

static llvm::Error narrowTargets(Declaration &declaration, LLVM::CallIntrinsicOp call) {
  StringRef family = call.getIntrin().split('.').second.split('.').first;
  StringRef path = llvm::StringSwitch<StringRef>(family)
                       .Cases({"x86", "aarch64"}, family)
                       .Case("arm", "armv7")
                       .Case("nvvm", "cuda")
                       .Default("");
  if (path.empty())
    return badCall(call, "is an instruction of " + family + ", for which Lockstep has no path");
  if (!declaration.targets.empty() && !llvm::is_contained(declaration.targets, path))
    return badCall(call, formatv("is an instruction of {0}, but '{1}' is for {2}", path,
                                 declaration.name, llvm::join(declaration.targets, " and ")));
  declaration.targets = {path.str()};
  return llvm::Error::success();
}

llvm::Error checkLlvmCalls(Declaration &declaration) {
  for (auto call : collect<LLVM::CallIntrinsicOp>(declaration.implementation)) {
    llvm::Intrinsic::ID id = call.getIntrin().starts_with("llvm.")
                                 ? llvm::Intrinsic::lookupIntrinsicID(call.getIntrin())
                                 : llvm::Intrinsic::not_intrinsic;
    if (id == llvm::Intrinsic::not_intrinsic)
      return badCall(call, "is no intrinsic of LLVM 22" + suggestIntrinsics(call.getIntrin()));
    if (llvm::Error error = checkTypes(call, id))
      return error;
    if (llvm::Intrinsic::isTargetIntrinsic(id))
      if (llvm::Error error = narrowTargets(declaration, call))
        return error;
  }
  return llvm::Error::success();
}

} // namespace lockstep::intrinsics
