#include "tools/ExtensionFlags.h"

#include "semantics/ir/Files.h"
#include "semantics/ir/Process.h"

#include "llvm/Support/Program.h"

namespace lockstep {

/// Runs `program` on a file that holds `text`, and takes back what the file then holds.
static llvm::Error editWith(const std::string &program, std::string &text) {
  llvm::ErrorOr<std::string> path = llvm::sys::findProgramByName(program);
  if (!path || !llvm::sys::fs::can_execute(*path))
    return llvm::createStringError("'" + program + "' is no program that can be run");
  auto scratch = ScratchFolder::create();
  if (!scratch)
    return scratch.takeError();
  std::string file = joinPath(scratch->path(), "output");
  llvm::Error error = writeFile(file, text);
  auto result = error ? std::move(error) : runCommand({{*path, file}});
  if (!result)
    return result.takeError();
  if (result->exitCode != 0)
    return llvm::createStringError(llvm::formatv("'{0}' ended with {1}: {2}", program,
                                                 result->exitCode,
                                                 llvm::StringRef(result->output).trim()));
  llvm::errs() << result->output;
  auto edited = readFile(file);
  if (edited)
    text = (*edited)->getBuffer();
  return edited.takeError();
}

void addExtensionFlags(const Subcommand &command, Extensions &extensions) {
  command.list("--link", extensions.links, "FILE",
               "Adds a module of LLVM IR, .ll or .bc, for the functions that are only declared");
  command.pairs(
      "--hook", "STAGE=PROGRAM",
      "Runs PROGRAM on a file with a stage's output, which it may change",
      [&extensions](const std::string &stage, const std::string &program) {
        extensions.flags.insert(extensions.flags.end(), {"--hook", stage + "=" + program});
        extensions.hooks.push_back(
            {stage, [program](std::string &output) { return editWith(program, output); }});
      });
  command.pairs(
      "--call-builder", "NAME=PROGRAM",
      "Runs PROGRAM on a file of LLVM IR that declares NAME, and that it makes define it",
      [&extensions](const std::string &name, const std::string &program) {
        auto write = [program](llvm::StringRef declaration) -> llvm::Expected<std::string> {
          std::string text = declaration.str();
          if (llvm::Error error = editWith(program, text))
            return error;
          return text;
        };
        extensions.flags.insert(extensions.flags.end(), {"--call-builder", name + "=" + program});
        extensions.callBuilders.push_back({.function = name, .write = write});
      });
}

} // namespace lockstep
