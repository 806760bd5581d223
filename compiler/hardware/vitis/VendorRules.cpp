#include "compiler/hardware/vitis/VendorRules.h"

#include "compiler/hardware/vitis/rules/Rules.h"
#include "semantics/ir/Files.h"

using llvm::StringRef;

namespace lockstep::hardware {

using namespace vitis;

static std::vector<std::string> filesIn(StringRef folder, StringRef part, StringRef suffix) {
  std::vector<std::string> paths = listFolder(joinPath(folder, part));
  llvm::erase_if(paths, [&](StringRef path) { return !path.ends_with(suffix); });
  return paths;
}

llvm::Error checkVendorRules(StringRef folder, ProblemKind kind) {
  Violations found;
  std::deque<Source> sources;
  for (StringRef part : {"kernels", "vitis"})
    for (const std::string &path : filesIn(folder, part, ".cpp")) {
      Source &source = sources.emplace_back();
      if (llvm::Error error = source.read(path))
        return error;
      checkWidths(source, found);
      checkPragmas(source, found);
      checkDataflow(source, found);
    }
  auto all = llvm::to_vector_of<const Source *>(llvm::make_pointer_range(sources));
  // A design that Vitis cannot link has no such part.
  if (llvm::sys::fs::is_directory(joinPath(folder, "vitis")))
    if (llvm::Error error = checkLinks(filesIn(folder, "vitis", ".cfg"), all, found))
      return error;
  if (found.all.empty())
    return llvm::Error::success();
  return makeProblem(kind, "this breaks a rule of Vitis: " + found.all.front().message,
                     found.all.front().place);
}

} // namespace lockstep::hardware
