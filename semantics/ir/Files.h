// Whole files and scratch folders, with failures that name the path.
#pragma once

#include "semantics/ir/Problem.h"

#include "llvm/Support/MemoryBuffer.h"

namespace lockstep {

std::string joinPath(llvm::StringRef folder, const llvm::Twine &name);

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> readFile(llvm::StringRef path);

/// Creates missing folders. A reader sees the old file or the whole new one.
llvm::Error writeFile(llvm::StringRef path, llvm::StringRef contents);

/// A fresh folder that is removed with its contents when this object goes.
class ScratchFolder {
public:
  static llvm::Expected<ScratchFolder> create();
  ScratchFolder(ScratchFolder &&other) noexcept : folder(std::exchange(other.folder, {})) {}
  ScratchFolder &operator=(ScratchFolder &&) = delete;
  ~ScratchFolder();

  /// Absolute.
  llvm::StringRef path() const { return folder; }

private:
  explicit ScratchFolder(std::string path) : folder(std::move(path)) {}
  std::string folder;
};

} // namespace lockstep
