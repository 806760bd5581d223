#include "semantics/ir/Process.h"

#include "semantics/ir/Temporary.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace lockstep {

llvm::Expected<std::string> findProgram(llvm::ArrayRef<llvm::StringRef> names,
                                        llvm::StringRef package) {
  for (llvm::StringRef name : names)
    if (auto path = llvm::sys::findProgramByName(name))
      return *path;
  return makeProblem(ProblemKind::Unavailable, "'" + names.front() +
                                                   "' is not on the PATH; install it with "
                                                   "'apt-get install " +
                                                   package + "'");
}

/// The child's half of `runCommand`. LLVM's launcher has no working folder or process group.
[[noreturn]] static void becomeProgram(char *const *arguments, const char *folder, int output) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  if (*folder == '\0' || chdir(folder) == 0)
    execv(arguments[0], arguments);
  perror(arguments[0]);
  _exit(127);
}

/// Starts a process that kills `group` if this one dies, however that happens. The program's own
/// death signal would not reach the compilers that it has started.
static pid_t startGuard(pid_t group) {
  pid_t parent = getpid();
  sigset_t signals;
  sigset_t before;
  sigfillset(&signals);
  pthread_sigmask(SIG_BLOCK, &signals, &before);
  pid_t guard = fork();
  if (guard != 0) {
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    return guard;
  }
  setpgid(0, group);
  close_range(0, ~0U, 0);
  prctl(PR_SET_PDEATHSIG, SIGHUP);
  for (int signal = 0; getppid() == parent;)
    sigwait(&signals, &signal);
  kill(-group, SIGKILL);
  _exit(0);
}

bool readPipe(int pipe, const Deadline &deadline, std::string &text, size_t kept) {
  std::array<char, 1 << 16> chunk{};
  while (!hasPassed(deadline)) {
    pollfd watched{.fd = pipe, .events = POLLIN};
    if (poll(&watched, 1, /*timeout=*/20) <= 0)
      continue;
    ssize_t count = read(pipe, chunk.data(), chunk.size());
    if (count == 0 || (count < 0 && errno != EINTR))
      return true;
    if (count > 0 && text.size() < kept)
      text.append(chunk.data(), count);
  }
  return false;
}

int waitForChild(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

llvm::Expected<CommandResult> runCommand(const Command &command) {
  std::vector<std::string> texts = command.arguments;
  std::vector<char *> arguments;
  arguments.reserve(texts.size() + 1);
  for (std::string &text : texts)
    arguments.push_back(text.data());
  arguments.push_back(nullptr);
  llvm::StringRef name = llvm::sys::path::filename(texts.front());
  auto refuse = [&] {
    return makeProblem(ProblemKind::Internal,
                       "cannot start '" + name + "': " + std::strerror(errno));
  };

  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0)
    return refuse();
  llvm::scope_exit closePipe([&] { close(ends[0]); });
  pid_t child = fork();
  if (child == 0)
    becomeProgram(arguments.data(), command.folder.c_str(), ends[1]);
  close(ends[1]);
  if (child < 0)
    return refuse();
  setpgid(child, child);
  llvm::scope_exit dismissGuard([guard = startGuard(child)] {
    if (guard > 0 && kill(guard, SIGKILL) == 0)
      waitForChild(guard);
  });

  CommandResult result;
  bool inTime = readPipe(ends[0], command.deadline, result.output, /*kept=*/1 << 20);
  if (!inTime)
    kill(-child, SIGKILL);
  int status = waitForChild(child);
  if (!inTime)
    return makeProblem(ProblemKind::Limit, "'" + name + "' passed the time limit");
  result.exitCode = WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
  // A tool may also write half a file without a word.
  if (llvm::Error error = result.exitCode != 0     ? checkToolHadRoom(result.output)
                          : command.folder.empty() ? llvm::Error::success()
                                                   : checkRoomForTemporaries())
    return error;
  return result;
}

} // namespace lockstep
