#include "semantics/ir/Temporary.h"

#include "semantics/ir/Files.h"
#include "semantics/ir/Process.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

#include <array>
#include <climits>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <map>
#include <sys/socket.h>
#include <thread>
#include <unistd.h>

namespace lockstep {

namespace fs = llvm::sys::fs;

namespace {

/// Of the living `CommandScratch`. Forked children inherit it.
struct Janitor {
  std::string folder;
  /// A socket that takes notes on paths, each a `Note` and then the path. Once every process has
  /// closed it, the command has ended.
  int lifeline = -1;
};

enum Note : char { Remove = 'r', RemoveIfEmpty = 'e', Keep = 'k' };

} // namespace

static Janitor &living() {
  static Janitor janitor;
  return janitor;
}

static std::string temporaryFolder(Lifetime lifetime) {
  llvm::SmallString<128> folder;
  llvm::sys::path::system_temp_directory(/*erasedOnReboot=*/true, folder);
  if (folder.empty())
    folder = "/tmp";
  if (lifetime == Lifetime::Lasting && folder == living().folder)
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
  return makeProblem(ProblemKind::BadInput,
                     llvm::Twine(std::strerror(code)) + "; make room, or set TMPDIR",
                     temporaryFolder(Lifetime::Lasting));
}

bool meansFullDisk(llvm::StringRef message) {
  return message.contains(std::strerror(ENOSPC)) || message.contains(std::strerror(EDQUOT));
}

llvm::Error checkToolHadRoom(llvm::StringRef output) {
  for (llvm::StringRef line : llvm::split(output, '\n'))
    if (meansFullDisk(line))
      return makeProblem(ProblemKind::BadInput, "a disk is full: " + line.trim());
  return checkRoomForTemporaries();
}

static void tellJanitor(Note note, llvm::StringRef path) {
  llvm::SmallString<128> whole(path);
  if (living().lifeline < 0 || fs::make_absolute(whole) || whole.starts_with(living().folder + "/"))
    return;
  whole.insert(whole.begin(), note);
  send(living().lifeline, whole.data(), whole.size(), MSG_NOSIGNAL);
}

void markUnfinished(llvm::StringRef path, bool onlyIfEmpty) {
  tellJanitor(onlyIfEmpty ? RemoveIfEmpty : Remove, path);
}

void markFinished(llvm::StringRef path) { tellJanitor(Keep, path); }

[[noreturn]] static void becomeJanitor(int lifeline) {
  setsid();
  dup2(lifeline, STDIN_FILENO);
  close_range(STDIN_FILENO + 1, ~0U, 0);
  // What a folder holds comes before it.
  std::map<std::string, char, std::greater<>> notes{{living().folder, Remove}};
  std::array<char, PATH_MAX + 1> message{};
  for (ssize_t size = 0; (size = read(STDIN_FILENO, message.data(), message.size())) > 0;)
    if (std::string path(&message[1], size - 1); message[0] == Keep)
      notes.erase(path);
    else
      notes[path] = message[0];
  for (const auto &[path, note] : notes)
    if (note == Remove)
      removeAll(path);
    else
      rmdir(path.c_str());
  // Tools die a moment after their command, and may write until then.
  for (int attempt = 0; attempt < 20 && fs::exists(living().folder); ++attempt) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    removeAll(living().folder);
  }
  _exit(0);
}

CommandScratch::CommandScratch() : before(llvm::sys::Process::GetEnv("TMPDIR")) {
  std::array<int, 2> ends{};
  if (living().lifeline >= 0 ||
      socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return;
  sigset_t signals;
  sigset_t usual;
  sigfillset(&signals);
  pthread_sigmask(SIG_BLOCK, &signals, &usual);
  if (auto folder =
          llvm::expectedToOptional(createTemporaryFolder("lockstep", Lifetime::Command))) {
    living() = {*folder, ends[1]};
    setenv("TMPDIR", folder->c_str(), /*replace=*/1);
    janitor = fork();
    if (janitor == 0)
      becomeJanitor(ends[0]);
  } else {
    close(ends[1]);
  }
  pthread_sigmask(SIG_SETMASK, &usual, nullptr);
  close(ends[0]);
}

CommandScratch::~CommandScratch() {
  if (janitor == 0)
    return;
  removeAll(living().folder);
  if (before)
    setenv("TMPDIR", before->c_str(), /*replace=*/1);
  else
    unsetenv("TMPDIR");
  if (janitor > 0 && kill(janitor, SIGKILL) == 0)
    waitForChild(janitor);
  close(std::exchange(living(), {}).lifeline);
}

} // namespace lockstep
