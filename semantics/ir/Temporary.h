// The folder for temporary files, and keeping it clean.
#pragma once

#include "semantics/ir/Problem.h"

#include <sys/types.h>

namespace lockstep {

enum class Lifetime : uint8_t { Command, Lasting };

/// A fresh folder in `TMPDIR`, by its absolute path. A lasting one outlives a `CommandScratch`.
llvm::Expected<std::string> createTemporaryFolder(llvm::StringRef prefix, Lifetime lifetime);

/// Fails if the temporary folder's disk takes no more.
llvm::Error checkRoomForTemporaries();

/// The same, and if a tool that failed has said in its `output` that a disk is full. That would
/// otherwise pass for a fault of what it was given.
llvm::Error checkToolHadRoom(llvm::StringRef output);

/// Of a problem's message or a tool's. As text, it can have come from another process.
bool meansFullDisk(llvm::StringRef message);

/// If the command is killed between these two calls, its `CommandScratch` removes `path`: whatever
/// it holds, or with `onlyIfEmpty` only an empty folder.
void markUnfinished(llvm::StringRef path, bool onlyIfEmpty = false);
void markFinished(llvm::StringRef path);

/// While it lives, `TMPDIR` names a folder of its own, which goes however the process ends. So
/// work that is killed, and the tools that it ran, leave nothing behind.
class CommandScratch {
public:
  /// If it cannot make the folder, it leaves the complaint to whoever needs one.
  CommandScratch();
  CommandScratch(const CommandScratch &) = delete;
  CommandScratch &operator=(const CommandScratch &) = delete;
  ~CommandScratch();

private:
  std::optional<std::string> before;
  pid_t janitor = 0;
};

} // namespace lockstep
