#include "sim/cuda/HostObject.h"

#include "semantics/ir/Files.h"
#include "semantics/ir/Isolated.h"

#include "llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

using llvm::StringRef;
using llvm::Value;

namespace lockstep::cuda {

namespace {

/// Writes what stands for one call of an intrinsic.
class Replacer {
public:
  explicit Replacer(llvm::CallInst &call)
      : call(call), builder(&call), word(builder.getInt32Ty()) {}

  /// Null if the emulation has nothing for it.
  Value *replace(StringRef name) {
    if (name == "__assertfail")
      return emulate("assertion_failed", builder.getVoidTy(), operand(0));
    name.consume_front("llvm.nvvm.");
    if (name.consume_front("read.ptx.sreg."))
      return readRegister(name);
    if (name.starts_with("barrier.cta.sync.aligned.all"))
      return emulate("barrier", builder.getVoidTy(), {});
    if (name.starts_with("shfl.sync.bfly."))
      return shuffle();
    if (name.consume_front("ldmatrix.sync.aligned.m8n8.x"))
      return loadMatrices(name[0] - '0', name.contains(".trans"));
    static constexpr std::array<StringRef, 3> products = {
        "mma.m16n8k16.row.col.f32.f32", "mma.m16n8k16.row.col.bf16", "mma.m16n8k32.row.col.s8"};
    if (const StringRef *kind = llvm::find(products, name); kind != products.end())
      return multiply(kind - products.begin());
    return computeExactly(name);
  }

private:
  Value *operand(unsigned position) const { return call.getArgOperand(position); }
  Value *number(int64_t value) { return builder.getInt32(value); }

  Value *emulate(StringRef name, llvm::Type *result, llvm::ArrayRef<Value *> arguments) {
    auto types = llvm::map_to_vector(arguments, std::mem_fn(&Value::getType));
    return builder.CreateCall(
        call.getModule()->getOrInsertFunction(("lockstep_" + name).str(),
                                              llvm::FunctionType::get(result, types, false)),
        arguments);
  }

  Value *room(unsigned words) {
    llvm::IRBuilder<> start(&call.getFunction()->getEntryBlock().front());
    return start.CreateAlloca(word, number(words));
  }

  Value *readRegister(StringRef name) {
    static constexpr std::array<StringRef, 4> kinds = {"tid", "ctaid", "ntid", "nctaid"};
    auto [kind, axis] = name.split('.');
    const StringRef *found = llvm::find(kinds, kind);
    if (found == kinds.end())
      return nullptr;
    return emulate("coordinate", word, number(3 * (found - kinds.begin()) + (axis[0] - 'x')));
  }

  Value *shuffle() {
    auto is = [&](unsigned position, int64_t value) { return operand(position) == number(value); };
    if (!is(0, UINT32_MAX) || !is(3, 31))
      return nullptr;
    Value *other = builder.CreateBitCast(
        emulate("shuffle_xor", word, {builder.CreateBitCast(operand(1), word), operand(2)}),
        operand(1)->getType());
    if (!call.getType()->isStructTy())
      return other;
    Value *both = builder.CreateInsertValue(llvm::PoisonValue::get(call.getType()), other, 0);
    return builder.CreateInsertValue(both, builder.getTrue(), 1);
  }

  Value *loadMatrices(int matrices, bool transposes) {
    Value *words = room(4);
    emulate("load_matrices", builder.getVoidTy(),
            {words, builder.CreateAddrSpaceCast(operand(0), builder.getPtrTy()), number(matrices),
             number(transposes ? 1 : 0)});
    return builder.CreateLoad(call.getType(), words);
  }

  Value *multiply(int64_t kind) {
    constexpr unsigned factors = 6;
    Value *words = room(call.arg_size());
    for (unsigned position : llvm::seq(call.arg_size()))
      builder.CreateStore(builder.CreateBitCast(operand(position), word),
                          builder.CreateConstGEP1_32(word, words, position));
    Value *sums = builder.CreateConstGEP1_32(word, words, factors);
    emulate("multiply_matrices", builder.getVoidTy(), {sums, words, number(kind)});
    return builder.CreateLoad(call.getType(), sums);
  }

  /// The instructions that IEEE 754 defines, of which libdevice has many.
  Value *computeExactly(StringRef name) {
    if (name == "fabs.f32" || name == "fabs.f64")
      return builder.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, operand(0));
    if (!name.consume_back(".f") && !name.consume_back(".d"))
      return nullptr;
    if (name == "fma.rn")
      return builder.CreateFMA(operand(0), operand(1), operand(2));
    if (name == "sqrt.rn" || name == "sqrt")
      return builder.CreateUnaryIntrinsic(llvm::Intrinsic::sqrt, operand(0));
    if (name == "rcp.rn")
      return builder.CreateFDiv(llvm::ConstantFP::get(call.getType(), 1), operand(0));
    for (auto [own, opcode] : {std::pair("add.rn", llvm::Instruction::FAdd),
                               {"mul.rn", llvm::Instruction::FMul},
                               {"div.rn", llvm::Instruction::FDiv}})
      if (name == own)
        return builder.CreateBinOp(opcode, operand(0), operand(1));
    for (auto [own, id] :
         {std::pair("fmax", llvm::Intrinsic::maximumnum), {"fmin", llvm::Intrinsic::minimumnum}})
      if (name == own)
        return builder.CreateBinaryIntrinsic(id, operand(0), operand(1));
    return nullptr;
  }

  llvm::CallInst &call;
  llvm::IRBuilder<> builder;
  llvm::Type *word;
};

} // namespace

/// Gives what the emulation lacks, if anything.
static std::string replaceGpuOps(llvm::Function &function) {
  for (llvm::Instruction &instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    auto *call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    if (call && call->isInlineAsm())
      return "inline assembly";
    llvm::Function *callee = call ? call->getCalledFunction() : nullptr;
    if (!callee || (!callee->isTargetIntrinsic() && callee->getName() != "__assertfail"))
      continue;
    Value *value = Replacer(*call).replace(callee->getName());
    if (!value)
      return ("'" + callee->getName() + "'").str();
    if (!call->use_empty())
      call->replaceAllUsesWith(value);
    call->eraseFromParent();
  }
  return {};
}

static void takeListOfArguments(llvm::Function &kernel) {
  llvm::IRBuilder<> builder(kernel.getContext());
  auto *packed = llvm::Function::Create(
      llvm::FunctionType::get(builder.getVoidTy(), builder.getPtrTy(), false),
      llvm::GlobalValue::ExternalLinkage, "", kernel.getParent());
  packed->takeName(&kernel);
  kernel.setLinkage(llvm::GlobalValue::PrivateLinkage);
  kernel.setCallingConv(llvm::CallingConv::C);
  builder.SetInsertPoint(llvm::BasicBlock::Create(kernel.getContext(), "", packed));
  llvm::SmallVector<Value *> arguments;
  for (const llvm::Argument &parameter : kernel.args()) {
    Value *entry =
        builder.CreateConstGEP1_32(builder.getPtrTy(), packed->getArg(0), parameter.getArgNo());
    arguments.push_back(
        builder.CreateLoad(parameter.getType(), builder.CreateLoad(builder.getPtrTy(), entry)));
  }
  builder.CreateCall(&kernel, arguments);
  builder.CreateRetVoid();
}

/// Gives why it cannot, if it cannot.
static std::string compile(StringRef source, StringRef object) {
  llvm::LLVMContext context;
  llvm::SMDiagnostic diagnostic;
  std::unique_ptr<llvm::Module> code = llvm::parseIRFile(source, diagnostic, context);
  if (!code)
    return "its LLVM IR cannot be read: " + diagnostic.getMessage().str();
  for (llvm::Function *function : llvm::to_vector(llvm::make_pointer_range(*code))) {
    if (function->isDeclaration())
      continue;
    if (std::string lacked = replaceGpuOps(*function); !lacked.empty())
      return "the emulation has no " + lacked + ", so this needs a GPU";
    function->setAttributes(function->getAttributes().removeFnAttributes(context));
    if (function->getCallingConv() == llvm::CallingConv::PTX_Kernel)
      takeListOfArguments(*function);
  }
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  auto host = llvm::cantFail(llvm::orc::JITTargetMachineBuilder::detectHost());
  host.setRelocationModel(llvm::Reloc::PIC_).setCodeModel(llvm::CodeModel::Small);
  host.getOptions().AllowFPOpFusion = llvm::FPOpFusion::Strict;
  std::unique_ptr<llvm::TargetMachine> machine = llvm::cantFail(host.createTargetMachine());
  code->setTargetTriple(machine->getTargetTriple());
  code->setDataLayout(machine->createDataLayout());
  llvm::SmallString<0> bytes;
  llvm::raw_svector_ostream stream(bytes);
  llvm::legacy::PassManager passes;
  machine->addPassesToEmitFile(passes, stream, nullptr, llvm::CodeGenFileType::ObjectFile);
  passes.run(*code);
  return llvm::toString(writeFile(object, bytes));
}

llvm::Error compileForHost(StringRef source, StringRef object, const Deadline &deadline) {
  auto complaint = runIsolated([&] { return compile(source, object); }, deadline);
  if (!complaint && hasPassed(deadline))
    return complaint.takeError();
  std::string why = llvm::expectedToOptional(std::move(complaint))
                        .value_or("LLVM cannot compile its code for the CPU, so this needs a GPU");
  return why.empty() ? llvm::Error::success() : makeProblem(ProblemKind::Unavailable, why);
}

} // namespace lockstep::cuda
