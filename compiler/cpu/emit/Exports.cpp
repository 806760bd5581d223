#include "compiler/cpu/emit/Exports.h"

#include "compiler/cpu/emit/Runtime.h"
#include "semantics/ir/CToolchain.h"
#include "semantics/ir/Files.h"
#include "semantics/ir/HardwareFiles.h"

#include "llvm/IR/IRBuilder.h"

using llvm::StringRef;
using llvm::Value;

namespace lockstep::cpu {

static constexpr llvm::StringLiteral dlpackHeaderFile = "program_dlpack.h";
static constexpr llvm::StringLiteral libraryFile = "libprogram.so";

/// A bit for each of DLPack's codes that the type may have, and the bits of a stored element.
static std::pair<int, int> dlpackTypeOf(StringRef dtype) {
  enum : uint8_t {
    Signed = 1 << 0,
    Unsigned = 1 << 1,
    Float = 1 << 2,
    Bfloat = 1 << 4,
    Bool = 1 << 6
  };
  unsigned bits = 64;
  dtype.drop_until(llvm::isDigit).getAsInteger(10, bits);
  int codes = dtype.starts_with("f")   ? Float
              : dtype.starts_with("b") ? Bfloat
                                       : Signed | Unsigned | (bits == 1 ? Bool : 0);
  return {codes, std::max(8U, llvm::bit_ceil(bits))};
}

static llvm::Constant *createConstant(llvm::Module &code, llvm::Constant *value) {
  return new llvm::GlobalVariable(code, value->getType(), /*isConstant=*/true,
                                  llvm::GlobalValue::PrivateLinkage, value);
}

/// An array of `Wanted`, as runtime/dlpack.c has it.
static llvm::Constant *describe(llvm::ArrayRef<const ManifestBuffer *> buffers,
                                llvm::IRBuilder<> &builder) {
  llvm::Module &code = *builder.GetInsertBlock()->getModule();
  llvm::Type *pointer = builder.getPtrTy();
  llvm::Type *number = builder.getInt32Ty();
  auto *type = llvm::StructType::get(pointer, pointer, pointer, number, number, number);
  auto entries = llvm::map_to_vector(buffers, [&](const ManifestBuffer *buffer) {
    auto [codes, bits] = dlpackTypeOf(buffer->dtype);
    return llvm::ConstantStruct::get(
        type, builder.CreateGlobalString(buffer->name), builder.CreateGlobalString(buffer->dtype),
        createConstant(code, llvm::ConstantDataArray::get(code.getContext(),
                                                          llvm::ArrayRef<int64_t>(buffer->shape))),
        builder.getInt32(buffer->shape.size()), builder.getInt32(bits), builder.getInt32(codes));
  });
  return createConstant(
      code, llvm::ConstantArray::get(llvm::ArrayType::get(type, entries.size()), entries));
}

void exportDlpackEntry(llvm::Function &entry, const CInterface &interface) {
  llvm::Module &code = *entry.getParent();
  llvm::IRBuilder<> builder(code.getContext());
  llvm::Type *pointer = builder.getPtrTy();
  llvm::Type *number = builder.getInt32Ty();
  auto *function = llvm::Function::Create(
      llvm::FunctionType::get(pointer, {pointer, number, pointer, pointer}, false),
      llvm::GlobalValue::ExternalLinkage, interface.symbol + "_dlpack", code);
  auto newBlock = [&] { return llvm::BasicBlock::Create(code.getContext(), "", function); };
  builder.SetInsertPoint(newBlock());
  auto check = [&](StringRef name, llvm::ArrayRef<Value *> arguments) {
    auto types = llvm::map_to_vector(arguments, std::mem_fn(&Value::getType));
    Value *message = builder.CreateCall(runtimeFunction(code, name, pointer, types), arguments);
    llvm::BasicBlock *refused = newBlock();
    llvm::BasicBlock *passed = newBlock();
    builder.CreateCondBr(builder.CreateIsNull(message), passed, refused);
    llvm::IRBuilder<>(refused).CreateRet(message);
    builder.SetInsertPoint(passed);
  };

  auto buffers = interface.arguments();
  llvm::ArrayRef tensors = llvm::ArrayRef(buffers).drop_back(interface.weights ? 2 : 1);
  Value *count = builder.getInt32(tensors.size());
  Value *pointers = builder.CreateAlloca(pointer, count);
  check("checkTensors",
        {function->getArg(0), function->getArg(1), describe(tensors, builder), count, pointers});
  auto arguments = llvm::map_to_vector(llvm::seq(tensors.size()), [&](size_t at) -> Value * {
    return builder.CreateLoad(pointer, builder.CreateConstGEP1_64(pointer, pointers, at));
  });
  for (const ManifestBuffer *block : llvm::drop_begin(buffers, tensors.size())) {
    arguments.push_back(function->getArg(block == buffers.back() ? 3 : 2));
    if (block->bytes > 0)
      check("checkBlock", {arguments.back(), builder.CreateGlobalString(block->name)});
  }
  builder.CreateCall(&entry, arguments)->setIsNoInline();
  builder.CreateRet(llvm::Constant::getNullValue(pointer));
}

static constexpr const char *headerText = R"(/* Written by Lockstep. */
#ifndef {0}_DLPACK_INCLUDED
#define {0}_DLPACK_INCLUDED

#include "lockstep_dlpack.h"
#include "program.h"

#ifdef __cplusplus
extern "C" {{
#endif

/* Takes the {1} tensors of {0}, in that order, and checks their count, device, type, rank,
   shape, strides and alignment. Gives null, or a message that lasts until the thread's next call.
   `weights` is not read if the program has none. */
const char *{0}_dlpack(
    const DLTensor *const *tensors, int count, const void *weights, void *workspace);

#ifdef __cplusplus
}
#endif

#endif
)";

static llvm::Error linkLibrary(const Machine &machine, StringRef folder, const Manifest &manifest) {
  auto compiler = findCCompiler(machine.architecture());
  auto scratch = compiler ? ScratchFolder::create() : compiler.takeError();
  if (!scratch)
    return scratch.takeError();
  return linkFolder({*compiler, "-shared", "-Wl,-Bsymbolic-functions", ("./" + objectFile).str(),
                     "-o", libraryFile.str()},
                    folder, manifest, scratch->path(), {});
}

llvm::Error writeExports(const CInterface &interface, const Machine &machine, StringRef folder,
                         Manifest &manifest) {
  size_t tensors = interface.arguments().size() - (interface.weights ? 2 : 1);
  if (llvm::Error error = writeFile(joinPath(folder, dlpackHeaderFile),
                                    llvm::formatv(headerText, interface.symbol, tensors).str()))
    return error;
  for (const HardwareFile &file : hardwareFiles("cuda"))
    if (file.path.ends_with("/lockstep_dlpack.h"))
      if (llvm::Error error = writeFile(joinPath(folder, "lockstep_dlpack.h"), file.text))
        return error;
  manifest.details["dlpack_header"] = dlpackHeaderFile;
  // The object is of use without it.
  if (llvm::Error error = linkLibrary(machine, folder, manifest))
    manifest.details["missing"] =
        (libraryFile + " was not written: " + takeProblem(std::move(error)).message).str();
  else
    manifest.details["library"] = libraryFile;
  return llvm::Error::success();
}

} // namespace lockstep::cpu
