#include "semantics/ir/Files.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

namespace lockstep {

namespace fs = llvm::sys::fs;

std::string joinPath(llvm::StringRef folder, const llvm::Twine &name) {
  llvm::SmallString<128> path(folder);
  llvm::sys::path::append(path, name);
  return std::string(path);
}

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> readFile(llvm::StringRef path) {
  auto buffer = llvm::MemoryBuffer::getFile(path);
  if (!buffer)
    return makeProblem(ProblemKind::BadInput,
                       "cannot read this file: " + buffer.getError().message(), path);
  return std::move(*buffer);
}

llvm::Error writeFile(llvm::StringRef path, llvm::StringRef contents) {
  auto refuse = [&](const std::string &cause) {
    return makeProblem(ProblemKind::BadInput, "cannot write this file: " + cause, path);
  };
  llvm::StringRef folder = llvm::sys::path::parent_path(path);
  if (std::error_code code = folder.empty() ? std::error_code() : fs::create_directories(folder))
    return refuse(code.message());

  int descriptor = -1;
  std::string partial = path.str();
  // A device or a pipe is written in place: a rename would replace it.
  bool inPlace = false;
  std::ignore = fs::is_other(path, inPlace);
  if (!inPlace)
    partial += ".partial-" + std::to_string(llvm::sys::Process::getProcessId());
  if (std::error_code code = fs::openFileForWrite(partial, descriptor))
    return refuse(code.message());
  llvm::raw_fd_ostream os(descriptor, /*shouldClose=*/true);
  os << contents;
  os.close();
  std::error_code code = os.error();
  os.clear_error();
  if (!code && !inPlace)
    code = fs::rename(partial, path);
  if (code && !inPlace)
    std::ignore = fs::remove(partial);
  return code ? refuse(code.message()) : llvm::Error::success();
}

llvm::Expected<ScratchFolder> ScratchFolder::create() {
  llvm::SmallString<128> path;
  std::error_code code = fs::createUniqueDirectory("lockstep", path);
  if (!code)
    code = fs::make_absolute(path);
  if (code)
    return makeProblem(ProblemKind::BadInput,
                       "cannot create a temporary folder (is TMPDIR writable?): " + code.message());
  return ScratchFolder(std::string(path));
}

ScratchFolder::~ScratchFolder() {
  if (!folder.empty())
    std::ignore = fs::remove_directories(folder);
}

} // namespace lockstep
