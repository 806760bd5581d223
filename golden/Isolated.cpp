#include "golden/Isolated.h"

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

/// Ends a whole answer, which tells it from an early `exit(0)`.
static constexpr char endMark = '.';

/// False if the deadline passes before the pipe closes.
static bool readAll(int pipe, const Deadline &deadline, std::string &text) {
  std::array<char, 1 << 16> chunk{};
  while (!hasPassed(deadline)) {
    pollfd watched{.fd = pipe, .events = POLLIN};
    if (poll(&watched, 1, /*timeout=*/20) <= 0)
      continue;
    ssize_t count = read(pipe, chunk.data(), chunk.size());
    if (count == 0 || (count < 0 && errno != EINTR))
      return true;
    text.append(chunk.data(), std::max<ssize_t>(count, 0));
  }
  return false;
}

llvm::Expected<std::string> runIsolated(llvm::function_ref<std::string()> work,
                                        const Deadline &deadline) {
  llvm::outs().flush();
  std::fflush(nullptr);
  std::array<int, 2> ends{};
  pid_t child = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (child < 0)
    return makeProblem(ProblemKind::Internal,
                       llvm::Twine("cannot start a process: ") + std::strerror(errno));
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close(ends[0]);
    std::string answer = work();
    llvm::outs().flush();
    llvm::raw_fd_ostream(ends[1], /*shouldClose=*/true) << answer << endMark;
    _exit(0);
  }

  close(ends[1]);
  std::string answer;
  bool inTime = readAll(ends[0], deadline, answer);
  close(ends[0]);
  if (!inTime)
    kill(child, SIGKILL);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (!inTime)
    return makeProblem(ProblemKind::Limit, "passed the time limit");
  if (WIFSIGNALED(status))
    return makeProblem(ProblemKind::Crash,
                       llvm::Twine("crashed (") + strsignal(WTERMSIG(status)) + ")");
  if (WEXITSTATUS(status) != 0 || !answer.ends_with(endMark))
    return makeProblem(ProblemKind::Crash, "exited with code " + llvm::Twine(WEXITSTATUS(status)));
  answer.pop_back();
  return answer;
}

} // namespace lockstep
