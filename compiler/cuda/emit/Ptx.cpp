#include "compiler/cuda/emit/Ptx.h"

#include "compiler/cpu/emit/Object.h"
#include "compiler/cpu/implementations/Vetting.h"
#include "compiler/extensions/Linked.h"
#include "compiler/extensions/Stages.h"
#include "semantics/ir/CudaToolkit.h"
#include "semantics/ir/Files.h"
#include "semantics/ir/Isolated.h"
#include "semantics/ir/Process.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Support/xxhash.h"
#include "llvm/Transforms/Utils/Cloning.h"

using llvm::StringRef;

namespace lockstep::cuda {

static llvm::Expected<cpu::Machine> machineFor(const Arch &arch) {
  llvm::InitializeAllTargetInfos();
  llvm::InitializeAllTargets();
  llvm::InitializeAllTargetMCs();
  llvm::InitializeAllAsmPrinters();
  llvm::Triple triple("nvptx64-nvidia-cuda");
  std::string complaint;
  const llvm::Target *target = llvm::TargetRegistry::lookupTarget(triple, complaint);
  if (!target)
    return makeProblem(ProblemKind::Unavailable,
                       "this LLVM cannot write PTX; install Debian's LLVM 22");
  // Multiplies and adds then name their rounding, which keeps ptxas from fusing them too.
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  return cpu::Machine{std::unique_ptr<llvm::TargetMachine>(
      target->createTargetMachine(triple, arch.name, arch.ptxVersion, options, std::nullopt))};
}

namespace {

class Route {
public:
  Route(const CompileOptions &options, const Arch &arch, cpu::Machine machine, StringRef folder)
      : options(options), extensions(options.extensions), arch(arch), machine(std::move(machine)),
        folder(folder) {}

  llvm::Error translate(mlir::gpu::GPUModuleOp kernels) {
    // Its attributes mark the kernels, and are passed over unless it is loaded, as only an op
    // ensures.
    kernels.getContext()->loadDialect<mlir::NVVM::NVVMDialect>();
    DiagnosticCapture diagnostics(kernels.getContext());
    code = mlir::translateModuleToLLVMIR(kernels, context, "kernels");
    if (!code)
      return diagnostics.take(ProblemKind::Unsupported, "the kernels have no LLVM translation");
    code->setTargetTriple(machine.codeGenerator->getTargetTriple());
    code->setDataLayout(machine.codeGenerator->createDataLayout());
    for (llvm::Function &function : *code) {
      if (function.getCallingConv() == llvm::CallingConv::PTX_Kernel) {
        names.push_back(function.getName().str());
      } else if (!function.isDeclaration()) {
        function.setName("function");
        function.setLinkage(llvm::GlobalValue::InternalLinkage);
      }
    }
    return llvm::Error::success();
  }

  /// The CUDA C++ calls the same functions, so they are also written apart.
  llvm::Error link(const Implementations &implementations) {
    if (!firstUndefined(*code, runtime))
      return llvm::Error::success();
    std::vector<std::unique_ptr<llvm::Module>> own;
    for (const auto &[symbol, declaration] : implementations) {
      if (llvm::Error error = cpu::translateImplementation(*declaration, context, machine)
                                  .moveInto(own.emplace_back()))
        return error;
      own.back()->getFunction(cpu::implementationSymbol)->setName(symbol);
    }
    auto linked = gatherLinked(*code, extensions, /*hasLibdevice=*/true, std::move(own));
    if (llvm::Error error = linked ? cpu::optimize(**linked, machine) : linked.takeError())
      return error;
    isCustom = true;
    if (llvm::Error error = linkInto(*code, llvm::CloneModule(**linked)))
      return error;
    if (llvm::Error error = checkDefined())
      return error;
    if (llvm::Error error = write("linked_llvm_ir", "linked.ll", textOf(**linked)))
      return error;
    auto ptx = generate(**linked);
    return ptx ? write("linked_ptx", "linked.ptx", *ptx) : ptx.takeError();
  }

  llvm::Error optimize() {
    if (llvm::Error error = note("llvm", runHooks(extensions, "llvm", code, names)))
      return error;
    if (llvm::Error error = options.keep ? write("", "kernels.unoptimized.ll", textOf(*code))
                                         : llvm::Error::success())
      return error;
    if (llvm::Error error = cpu::optimize(*code, machine))
      return error;
    if (llvm::Error error = note("optimized", runHooks(extensions, "optimized", code, names)))
      return error;
    if (llvm::Error error = checkDefined())
      return error;
    if (llvm::Error error = options.keep || isCustom ? write("llvm_ir", "kernels.ll", textOf(*code))
                                                     : llvm::Error::success())
      return error;
    return options.keep
               ? writeFile(joinPath(folder, "kernels.bc"),
                           [&](llvm::raw_ostream &os) { llvm::WriteBitcodeToFile(*code, os); })
               : llvm::Error::success();
  }

  llvm::Error assemble() {
    auto ptx = generate(*code);
    if (llvm::Error error =
            ptx ? note("assembly", runHooks(extensions, "assembly", *ptx)) : ptx.takeError())
      return error;
    if (llvm::Error error = write("ptx", "kernels.ptx", *ptx))
      return error;
    fields["ptx_hash"] = llvm::utohexstr(llvm::xxh3_64bits(*ptx));
    bool isHooked = hasHooks(extensions, "object");
    if (!options.keep && !isHooked && !(options.exports && hasHooks(extensions, "assembly")))
      return llvm::Error::success();
    auto assembler = findCudaTool("ptxas");
    if (!assembler && isHooked)
      return assembler.takeError();
    if (!assembler) {
      fields["missing"] =
          "kernels.cubin was not written: " + takeProblem(assembler.takeError()).message;
      return llvm::Error::success();
    }
    auto result = runCommand({{*assembler, "--gpu-name", arch.name.str(), "--fmad=false", "-o",
                               cubinFile.str(), "kernels.ptx"},
                              folder.str()});
    if (!result)
      return result.takeError();
    if (result->exitCode != 0)
      return makeProblem(isCustom ? ProblemKind::BadInput : ProblemKind::Internal,
                         "ptxas refuses the PTX: " + StringRef(result->output).trim());
    auto file = readFile(joinPath(folder, cubinFile));
    if (!file)
      return file.takeError();
    std::string cubin = (*file)->getBuffer().str();
    if (llvm::Error error = note("object", runHooks(extensions, "object", cubin)))
      return error;
    return write("cubin", cubinFile, cubin);
  }

  llvm::json::Object fields{{"replaced_stages", llvm::json::Array()}};

private:
  static constexpr std::array<StringRef, 2> runtime = {"__assertfail", "vprintf"};
  static constexpr llvm::StringLiteral cubinFile = "kernels.cubin";

  llvm::Error write(StringRef field, StringRef file, StringRef contents) {
    if (!field.empty())
      fields[field] = file;
    return writeFile(joinPath(folder, file), contents);
  }

  llvm::Error note(StringRef stage, llvm::Expected<bool> changed) {
    if (changed && *changed) {
      fields.getArray("replaced_stages")->push_back(stage);
      isCustom = true;
    }
    return changed.takeError();
  }

  llvm::Error checkDefined() const {
    const llvm::Function *function = firstUndefined(*code, runtime);
    if (!function)
      return llvm::Error::success();
    return makeProblem(ProblemKind::Unsupported,
                       "the kernels call '" + function->getName() +
                           "', which nothing defines; give it with --link or a call builder");
  }

  /// LLVM ends the process on code that the GPU has no instruction for, which only users can bring.
  llvm::Expected<std::string> generate(llvm::Module &from) const {
    auto run = [&] {
      return cpu::generateCode(from, machine, llvm::CodeGenFileType::AssemblyFile);
    };
    if (!isCustom)
      return run();
    for (const llvm::Function &function : from)
      for (StringRef name : {"exp", "exp10", "log", "log10", "pow", "sin", "cos", "tan", "tanh"})
        if (function.getName().starts_with(("llvm." + name + ".").str()) && !function.use_empty())
          return makeProblem(
              ProblemKind::Unsupported,
              llvm::formatv(
                  "a GPU has no instruction for '{0}'; call libdevice's __nv_{1}f or __nv_{1}",
                  function.getName(), name));
    auto ptx = llvm::expectedToOptional(
        runIsolated([&] { return llvm::expectedToOptional(run()).value_or(""); }, {}));
    if (ptx && !ptx->empty())
      return *ptx;
    return makeProblem(ProblemKind::Unsupported,
                       "LLVM cannot write PTX for " + arch.name +
                           " from the code that was linked, built or replaced");
  }

  const CompileOptions &options;
  const Extensions &extensions;
  const Arch &arch;
  cpu::Machine machine;
  StringRef folder;
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> code;
  std::vector<std::string> names; ///< Of the kernels.
  bool isCustom = false;          ///< Whether the code is more than what the interpreter saw.
};

} // namespace

llvm::Expected<llvm::json::Object> writePtx(mlir::gpu::GPUModuleOp kernels,
                                            const Implementations &implementations,
                                            const CompileOptions &options, const Arch &arch,
                                            StringRef folder) {
  auto machine = machineFor(arch);
  if (!machine)
    return machine.takeError();
  Route route(options, arch, std::move(*machine), folder);
  if (llvm::Error error = route.translate(kernels))
    return error;
  if (llvm::Error error = route.link(implementations))
    return error;
  if (llvm::Error error = route.optimize())
    return error;
  if (llvm::Error error = route.assemble())
    return error;
  return std::move(route.fields);
}

} // namespace lockstep::cuda
