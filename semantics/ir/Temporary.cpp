#include "semantics/ir/Temporary.h"

#include "semantics/ir/Files.h"
#include "semantics/ir/Process.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

#include <array>
#include <csignal>
#include <fcntl.h>
#include <thread>
#include <unistd.h>

namespace lockstep {

namespace fs = llvm::sys::fs;

/// That of the living `CommandScratch`, or empty.
static std::string &commandFolder() {
  static std::string folder;
  return folder;
}

static std::string temporaryFolder(Lifetime lifetime) {
  llvm::SmallString<128> folder;
  llvm::sys::path::system_temp_directory(/*erasedOnReboot=*/true, folder);
  if (folder.empty())
    folder = "/tmp";
  if (lifetime == Lifetime::Lasting && folder == commandFolder())
    llvm::sys::path::remove_filename(folder);
  std::ignore = fs::make_absolute(folder);
  return std::string(folder);
}

llvm::Expected<std::string> createTemporaryFolder(llvm::StringRef prefix, Lifetime lifetime) {
  // LLVM's own would also replace each '%' in the name of TMPDIR.
  std::string path = joinPath(temporaryFolder(lifetime), prefix + "-XXXXXX");
  if (mkdtemp(path.data()))
    return path;
  return makeProblem(ProblemKind::BadInput,
                     "cannot create a temporary folder (is TMPDIR writable?): " +
                         llvm::errnoAsErrorCode().message());
}

llvm::Error checkRoomForTemporaries() {
  // Only a write meets quotas, and the blocks that are kept for root.
  std::string path = joinPath(temporaryFolder(Lifetime::Command), "lockstep-probe-XXXXXX");
  int file = mkostemp(path.data(), O_CLOEXEC);
  int code = errno;
  if (file >= 0) {
    unlink(path.c_str());
    code = posix_fallocate(file, 0, 16 << 10);
    close(file);
  }
  if (code != ENOSPC && code != EDQUOT)
    return llvm::Error::success();
  return makeProblem(ProblemKind::BadInput, "its disk is full; make room, or set TMPDIR",
                     temporaryFolder(Lifetime::Lasting));
}

/// Waits until every process that holds the other end of `lifeline` has ended.
[[noreturn]] static void becomeJanitor(int lifeline, const std::string &folder) {
  setsid();
  dup2(lifeline, STDIN_FILENO);
  close_range(STDIN_FILENO + 1, ~0U, 0);
  char nothing = 0;
  std::ignore = read(STDIN_FILENO, &nothing, 1);
  // Tools die a moment after their command, and may write until then.
  for (int attempt = 0; attempt < 20 && fs::exists(folder); ++attempt) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    removeAll(folder);
  }
  _exit(0);
}

CommandScratch::CommandScratch() : before(llvm::sys::Process::GetEnv("TMPDIR")) {
  std::array<int, 2> ends{};
  if (!commandFolder().empty() || pipe2(ends.data(), O_CLOEXEC) != 0)
    return;
  sigset_t signals;
  sigset_t usual;
  sigfillset(&signals);
  pthread_sigmask(SIG_BLOCK, &signals, &usual);
  if (auto folder =
          llvm::expectedToOptional(createTemporaryFolder("lockstep", Lifetime::Command))) {
    commandFolder() = *folder;
    setenv("TMPDIR", folder->c_str(), /*replace=*/1);
    janitor = fork();
    if (janitor == 0)
      becomeJanitor(ends[0], *folder);
  }
  pthread_sigmask(SIG_SETMASK, &usual, nullptr);
  close(ends[0]);
  lifeline = ends[1];
}

CommandScratch::~CommandScratch() {
  if (janitor != 0) {
    removeAll(std::exchange(commandFolder(), {}));
    if (before)
      setenv("TMPDIR", before->c_str(), /*replace=*/1);
    else
      unsetenv("TMPDIR");
  }
  if (janitor > 0 && kill(janitor, SIGKILL) == 0)
    waitForChild(janitor);
  if (lifeline >= 0)
    close(lifeline);
}

} // namespace lockstep
