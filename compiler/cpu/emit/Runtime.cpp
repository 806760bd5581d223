#include "compiler/cpu/emit/Runtime.h"

#include "compiler/Rewriting.h"
#include "compiler/cpu/Passes.h"
#include "compiler/extensions/Linked.h"
#include "compiler/extensions/Stages.h"
#include "semantics/ir/HardwareFiles.h"
#include "semantics/ir/Json.h"
#include "semantics/ir/Layers.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

using llvm::StringRef;

namespace lockstep::cpu {

static constexpr llvm::StringLiteral runtimePrefix = "lockstep.runtime.";
/// It takes a layer's number, or -1 for the start.
static constexpr llvm::StringLiteral markName = "lockstep.mark";

llvm::FunctionCallee runtimeFunction(llvm::Module &code, StringRef name, llvm::Type *result,
                                     llvm::ArrayRef<llvm::Type *> parameters) {
  return code.getOrInsertFunction((runtimePrefix + name).str(),
                                  llvm::FunctionType::get(result, parameters, false));
}

llvm::Error linkRuntime(llvm::Module &code) {
  static const std::vector<HardwareFile> modules = {
#include "compiler/cpu/Runtime.inc"
  };
  llvm::Triple::ArchType architecture = code.getTargetTriple().getArch();
  for (auto [file, function] : {std::pair<StringRef, StringRef>("threads", "runParts"),
                                {"profile", "markTime"},
                                {"dlpack", "checkTensors"}}) {
    if (!code.getFunction((runtimePrefix + function).str()))
      continue;
    auto text = llvm::find_if(modules, [&](const HardwareFile &each) {
      auto [name, triple] = each.path.rsplit('.').first.split('.');
      return name == file && llvm::Triple(triple).getArch() == architecture;
    });
    auto library = parseLlvm(text->text, text->path, code.getContext());
    if (!library)
      return library.takeError();
    // They would bind the program to the choices of the compiler that built Lockstep.
    for (llvm::NamedMDNode &notes : llvm::make_early_inc_range((*library)->named_metadata()))
      notes.eraseFromParent();
    for (llvm::Function &each : **library) {
      if (each.isDeclaration())
        continue;
      each.setName(runtimePrefix + each.getName());
      for (StringRef attribute : {"target-cpu", "target-features", "tune-cpu"})
        each.removeFnAttr(attribute);
    }
    if (llvm::Error error = linkInto(code, std::move(*library)))
      return error;
  }
  return llvm::Error::success();
}

std::vector<ThreadedFunction> threadedFunctionsOf(mlir::ModuleOp module) {
  std::vector<ThreadedFunction> found;
  for (auto function : module.getOps<mlir::LLVM::LLVMFuncOp>())
    if (auto threads = function->getAttrOfType<mlir::IntegerAttr>(threadsAttribute))
      found.push_back({function.getName().str(),
                       static_cast<int64_t>(threads.getValue().getLimitedValue(INT32_MAX))});
  return found;
}

/// What the function calls with a number and its own arguments, if that is its only call.
static llvm::Function *partOf(llvm::Function &function) {
  auto calls = llvm::filter_to_vector(llvm::make_pointer_range(llvm::instructions(function)),
                                      llvm::IsaPred<llvm::CallInst>);
  auto *call = calls.size() == 1 ? llvm::cast<llvm::CallInst>(calls.front()) : nullptr;
  return call && function.getReturnType()->isVoidTy() && call->arg_size() > 0 &&
                 call->getArgOperand(0)->getType()->isIntegerTy(64) &&
                 llvm::equal(llvm::drop_begin(call->args()),
                             llvm::make_pointer_range(function.args()))
             ? call->getCalledFunction()
             : nullptr;
}

void handToThreads(llvm::ArrayRef<ThreadedFunction> functions) {
  for (const auto &[name, threads, function] : functions) {
    llvm::Function *part = function ? partOf(*function) : nullptr;
    if (!part || threads < 2)
      continue;
    llvm::Module &code = *function->getParent();
    llvm::IRBuilder<> builder(code.getContext());
    llvm::Type *pointer = builder.getPtrTy();
    auto *fields = llvm::StructType::get(code.getContext(), function->getFunctionType()->params());

    auto *unpacker = llvm::Function::Create(
        llvm::FunctionType::get(builder.getVoidTy(), {pointer, builder.getInt64Ty()}, false),
        llvm::GlobalValue::PrivateLinkage, "", code);
    builder.SetInsertPoint(llvm::BasicBlock::Create(code.getContext(), "", unpacker));
    llvm::SmallVector<llvm::Value *> arguments{unpacker->getArg(1)};
    for (const llvm::Argument &each : function->args())
      arguments.push_back(builder.CreateLoad(
          each.getType(), builder.CreateStructGEP(fields, unpacker->getArg(0), each.getArgNo())));
    builder.CreateCall(part, arguments);
    builder.CreateRetVoid();

    function->deleteBody();
    function->setLinkage(llvm::GlobalValue::PrivateLinkage);
    builder.SetInsertPoint(llvm::BasicBlock::Create(code.getContext(), "", function));
    llvm::Value *packed = builder.CreateAlloca(fields);
    for (llvm::Argument &each : function->args())
      builder.CreateStore(&each, builder.CreateStructGEP(fields, packed, each.getArgNo()));
    builder.CreateCall(runtimeFunction(code, "runParts", builder.getVoidTy(),
                                       {pointer, pointer, builder.getInt32Ty()}),
                       {unpacker, packed, builder.getInt32(threads)});
    builder.CreateRetVoid();
  }
}

std::vector<std::string> markLayers(mlir::LLVM::LLVMFuncOp entry) {
  using namespace mlir;
  ImplicitLocOpBuilder builder(entry.getLoc(), entry);
  Type number = builder.getI32Type();
  auto mark = LLVM::LLVMFuncOp::create(
      builder, markName,
      LLVM::LLVMFunctionType::get(LLVM::LLVMVoidType::get(entry.getContext()), number));
  SymbolTable symbols(entry->getParentOp());
  auto calls = llvm::filter_to_vector(collect<LLVM::CallOp>(entry), [&](LLVM::CallOp call) {
    auto callee = symbols.lookup<LLVM::LLVMFuncOp>(call.getCallee().value_or(""));
    return callee && !callee.isExternal() && call->getNumResults() == 0;
  });
  llvm::MapVector<std::string, int64_t, llvm::StringMap<unsigned>> layers;
  auto addMark = [&](int64_t layer) {
    LLVM::CallOp::create(builder, mark,
                         LLVM::ConstantOp::create(builder, number, layer).getResult());
  };
  auto numberOf = [&](const std::string &name) {
    return layers.try_emplace(asJsonText(name), layers.size()).first->second;
  };
  for (LLVM::CallOp call : calls) {
    std::string layer = layerOf(call.getLoc()).str();
    builder.setInsertionPointAfter(call);
    addMark(numberOf(layer.empty() ? describeLocation(call.getLoc()) : layer));
  }
  for (LLVM::ReturnOp exit : collect<LLVM::ReturnOp>(entry)) {
    builder.setInsertionPoint(exit);
    addMark(numberOf("(the rest)"));
  }
  builder.setInsertionPointToStart(&entry.front());
  addMark(-1);
  return {layers.keys().begin(), layers.keys().end()};
}

void exportProfile(llvm::Module &code, const CInterface &interface) {
  llvm::IRBuilder<> builder(code.getContext());
  auto *type = llvm::ArrayType::get(builder.getInt64Ty(), interface.layers.size());
  llvm::GlobalVariable *table = code.getOrInsertGlobal(interface.symbol + "_profile", type);
  table->setInitializer(llvm::Constant::getNullValue(type));
  llvm::Function *mark = code.getFunction(markName);
  for (llvm::User *user : llvm::to_vector(mark->users())) {
    auto *call = llvm::cast<llvm::CallInst>(user);
    int64_t layer = llvm::cast<llvm::ConstantInt>(call->getArgOperand(0))->getSExtValue();
    builder.SetInsertPoint(call);
    builder.CreateCall(runtimeFunction(code, "markTime", builder.getVoidTy(), builder.getPtrTy()),
                       layer < 0 ? llvm::ConstantPointerNull::get(builder.getPtrTy())
                                 : builder.CreateConstGEP1_64(builder.getInt64Ty(), table, layer));
    call->eraseFromParent();
  }
  mark->eraseFromParent();
}

} // namespace lockstep::cpu
