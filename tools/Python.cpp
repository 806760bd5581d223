#include "tools/Python.h"

#include "semantics/ir/Files.h"

#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

#include <dlfcn.h>

namespace lockstep {

namespace fs = llvm::sys::fs;
using llvm::sys::path::parent_path;

/// Puts its first argument on the path, unless an environment has it already, and runs the second.
static constexpr const char *launcher = R"(import runpy, sys
_, packages, module = sys.argv[:3]
del sys.argv[1:3]
if packages and packages not in sys.path:
    sys.path.insert(0, packages)
runpy.run_module(module, run_name="__main__", alter_sys=True))";

/// The folder of the command, or of the extension if this code is in that.
static std::string ownFolder() {
  Dl_info library{};
  dladdr(reinterpret_cast<void *>(&ownFolder), &library);
  llvm::StringRef name = library.dli_fname ? library.dli_fname : "";
  std::string file = name.ends_with(".so") ? name.str() : fs::getMainExecutable("", nullptr);
  return parent_path(file).str();
}

/// Empty if there is none. Then the interpreter's own packages have to do.
static std::string findPackages(llvm::StringRef folder) {
  llvm::StringRef above = parent_path(folder);
  for (const std::string &packages :
       {above.str(), joinPath(above, "python"), joinPath(above, LOCKSTEP_PYTHON_DIR)})
    if (fs::exists(joinPath(packages, "lockstep/__init__.py")))
      return packages;
  return {};
}

static llvm::Expected<std::string> findInterpreter(llvm::StringRef folder) {
  if (std::optional<std::string> named = llvm::sys::Process::GetEnv("LOCKSTEP_PYTHON")) {
    auto path = llvm::sys::findProgramByName(named->empty() ? "python3" : *named);
    if (path && fs::can_execute(*path))
      return *path;
    return makeProblem(ProblemKind::Unavailable,
                       "LOCKSTEP_PYTHON names '" + *named + "', which is no program");
  }
  for (const std::string &path : {joinPath(folder, "python3"), std::string(LOCKSTEP_BUILT_FOR)})
    if (fs::can_execute(path))
      return path;
  return findProgram({"python3"}, "python3");
}

llvm::Expected<Command> pythonCommand(llvm::StringRef module,
                                      llvm::ArrayRef<std::string> arguments) {
  std::string folder = ownFolder();
  auto interpreter = findInterpreter(folder);
  if (!interpreter)
    return interpreter.takeError();
  // With -P, a stranger's files in the working folder cannot pass for modules.
  Command command{
      .arguments = {*interpreter, "-P", "-c", launcher, findPackages(folder), module.str()}};
  llvm::append_range(command.arguments, arguments);
  return command;
}

} // namespace lockstep
