#include "semantics/ir/CudaToolkit.h"

#include "semantics/ir/Files.h"

#include "llvm/Support/Program.h"

namespace lockstep {

static llvm::Error lackOf(llvm::StringRef part) {
  return makeProblem(
      ProblemKind::Unavailable,
      "this needs " + part +
          "; install the CUDA toolkit, and put its nvcc on the PATH or set CUDA_HOME");
}

llvm::Expected<std::string> findCudaTool(llvm::StringRef name) {
  if (const char *home = std::getenv("CUDA_HOME"); home && *home) {
    std::string path = joinPath(joinPath(home, "bin"), name);
    return llvm::sys::fs::can_execute(path) ? llvm::Expected<std::string>(path) : lackOf(name);
  }
  llvm::ErrorOr<std::string> found = llvm::sys::findProgramByName(name);
  return found ? llvm::Expected<std::string>(*found) : lackOf(name);
}

llvm::Expected<std::string> findLibdevice() {
  llvm::SmallString<128> compiler;
  if (auto found = llvm::expectedToOptional(findCudaTool("nvcc"));
      found && !llvm::sys::fs::real_path(*found, compiler)) {
    llvm::StringRef root = llvm::sys::path::parent_path(llvm::sys::path::parent_path(compiler));
    // The second is where Debian's package has it.
    for (llvm::StringRef folder : {"nvvm/libdevice", "lib/nvidia-cuda-toolkit/libdevice"})
      if (std::string path = joinPath(joinPath(root, folder), "libdevice.10.bc");
          llvm::sys::fs::exists(path))
        return path;
  }
  return lackOf("libdevice");
}

} // namespace lockstep
