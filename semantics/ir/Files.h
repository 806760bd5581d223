// Whole files and scratch folders, with failures that name the path.
#pragma once

#include "semantics/ir/Problem.h"

#include "llvm/Support/MemoryBuffer.h"

#include <vector>

namespace lockstep {

std::string joinPath(llvm::StringRef folder, const llvm::Twine &name);

/// The most bytes that one file's contents may take in memory.
int64_t memoryForOneFile();

/// Refuses a file larger than `memoryForOneFile`. A zero byte follows the contents.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> readFile(llvm::StringRef path);

/// For a file of any size: its bytes are read only as they are touched.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> mapFile(llvm::StringRef path);

/// UTF-8 or UTF-16 text, with or without a byte-order mark, as UTF-8 with none. Lines end in `\n`.
llvm::Expected<std::string> decodeText(llvm::StringRef contents, llvm::StringRef path);

/// Refuses a `path` that leads out of `folder`, as a link may. A missing file passes.
llvm::Error checkInside(llvm::StringRef path, llvm::StringRef folder);

llvm::Error copyFile(llvm::StringRef from, llvm::StringRef to);

/// The paths of a folder's entries, sorted. None if it cannot be listed.
std::vector<std::string> listFolder(llvm::StringRef folder);

/// Creates missing folders. A reader sees the old file or the whole new one.
llvm::Error writeFile(llvm::StringRef path, llvm::StringRef contents);
llvm::Error writeFile(llvm::StringRef path, llvm::function_ref<void(llvm::raw_ostream &)> write);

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

/// A folder that is written beside its destination, and takes that place when it is whole.
class StagedFolder {
public:
  static llvm::Expected<StagedFolder> create(llvm::StringRef destination);
  StagedFolder(StagedFolder &&other) noexcept
      : folder(std::exchange(other.folder, {})), destination(std::move(other.destination)) {}
  StagedFolder &operator=(StagedFolder &&) = delete;
  ~StagedFolder();

  llvm::StringRef path() const { return folder; }
  /// The destination's entries for which `isStale` holds go. If it has no others, a reader sees
  /// the old folder or the new one; otherwise the entries are moved in one by one.
  llvm::Error publish(llvm::function_ref<bool(llvm::StringRef name)> isStale);

private:
  StagedFolder(std::string folder, std::string destination)
      : folder(std::move(folder)), destination(std::move(destination)) {}
  std::string folder, destination;
};

/// Removes a file, or a folder with its contents. Links are not followed.
void removeAll(llvm::StringRef path);

} // namespace lockstep
