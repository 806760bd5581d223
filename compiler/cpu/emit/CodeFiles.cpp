#include "compiler/cpu/emit/CodeFiles.h"

#include "compiler/cpu/emit/CSources.h"
#include "compiler/cpu/emit/Object.h"
#include "compiler/extensions/Linked.h"
#include "compiler/extensions/Stages.h"
#include "semantics/ir/CToolchain.h"
#include "semantics/ir/Files.h"
#include "semantics/ir/Process.h"

#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/Transforms/Utils/Cloning.h"

using llvm::StringRef;

namespace lockstep::cpu {

static llvm::Expected<std::string> assemble(StringRef assembly, const Machine &machine) {
  auto compiler = findCCompiler(machine.architecture());
  auto scratch = compiler ? ScratchFolder::create() : compiler.takeError();
  if (llvm::Error error = scratch ? writeFile(joinPath(scratch->path(), "hooked.s"), assembly)
                                  : scratch.takeError())
    return error;
  // LLVM's own assembler knows every instruction and directive that LLVM writes.
  std::vector<std::string> command{*compiler};
  if (auto clang = llvm::expectedToOptional(findProgram({"clang-22", "clang"}, "")))
    command = {*clang, "--target=" + machine.codeGenerator->getTargetTriple().str()};
  command.insert(command.end(), {"-c", "hooked.s", "-o", "hooked.o"});
  auto result = runCommand({command, scratch->path().str()});
  if (!result)
    return result.takeError();
  if (result->exitCode != 0)
    return makeProblem(ProblemKind::BadInput,
                       "what the hook of 'assembly' left does not assemble: " +
                           StringRef(result->output).trim().take_front(1000));
  auto object = readFile(joinPath(scratch->path(), "hooked.o"));
  return object ? llvm::Expected<std::string>((*object)->getBuffer().str()) : object.takeError();
}

namespace {

struct Stages {
  std::unique_ptr<llvm::Module> code;
  const std::string &symbol;
  const Machine &machine;
  const CompileOptions &options;
  StringRef folder;
  std::vector<std::string> replaced;

  llvm::Error note(StringRef stage, llvm::Expected<bool> changed) {
    if (changed && *changed)
      replaced.push_back(stage.str());
    return changed.takeError();
  }

  llvm::Error link() const {
    const Extensions &extensions = options.extensions;
    if (extensions.links.empty() && extensions.callBuilders.empty())
      return llvm::Error::success();
    auto linked = gatherLinked(*code, extensions, /*hasLibdevice=*/false);
    return linked ? linkInto(*code, std::move(*linked)) : linked.takeError();
  }

  llvm::Error pass(StringRef stage, StringRef keptAs) {
    if (llvm::Error error = note(stage, runHooks(options.extensions, stage, code, symbol)))
      return error;
    return options.keep ? writeFile(joinPath(folder, keptAs), textOf(*code))
                        : llvm::Error::success();
  }

  llvm::Error keepBitcode() const {
    auto write = [&](llvm::raw_ostream &os) { llvm::WriteBitcodeToFile(*code, os); };
    return options.keep ? writeFile(joinPath(folder, "program.bc"), write) : llvm::Error::success();
  }

  llvm::Expected<std::string> object() {
    if (options.keep || hasHooks(options.extensions, "assembly")) {
      auto assembly =
          generateCode(*llvm::CloneModule(*code), machine, llvm::CodeGenFileType::AssemblyFile);
      if (llvm::Error error =
              assembly ? note("assembly", runHooks(options.extensions, "assembly", *assembly))
                       : assembly.takeError())
        return error;
      if (llvm::Error error = options.keep ? writeFile(joinPath(folder, "program.s"), *assembly)
                                           : llvm::Error::success())
        return error;
      if (llvm::is_contained(replaced, "assembly"))
        return assemble(*assembly, machine);
    }
    return generateCode(*code, machine, llvm::CodeGenFileType::ObjectFile);
  }
};

} // namespace

llvm::Expected<std::vector<std::string>>
writeCode(std::unique_ptr<llvm::Module> code, const std::string &symbol, const Machine &machine,
          const CompileOptions &options, StringRef folder) {
  Stages stages{std::move(code), symbol, machine, options, folder};
  if (llvm::Error error = stages.link())
    return error;
  if (llvm::Error error = stages.pass("llvm", "program.unoptimized.ll"))
    return error;
  if (llvm::Error error = optimize(*stages.code, machine))
    return error;
  if (llvm::Error error = stages.pass("optimized", "program.ll"))
    return error;
  if (llvm::Error error = stages.keepBitcode())
    return error;
  auto object = stages.object();
  if (llvm::Error error =
          object ? stages.note("object", runHooks(options.extensions, "object", *object))
                 : object.takeError())
    return error;
  if (llvm::Error error = writeFile(joinPath(folder, objectFile), *object))
    return error;
  return std::move(stages.replaced);
}

} // namespace lockstep::cpu
