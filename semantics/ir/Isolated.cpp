#include "semantics/ir/Isolated.h"

#include "semantics/ir/Process.h"

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace lockstep {

/// Ends a whole answer, which tells it from an early `exit(0)`.
static constexpr char endMark = '.';

llvm::Expected<std::string> runIsolated(llvm::function_ref<std::string()> work,
                                        const Deadline &deadline) {
  auto started = IsolatedWork::start(work);
  return started ? started->finish(deadline) : started.takeError();
}

llvm::Expected<IsolatedWork> IsolatedWork::start(llvm::function_ref<std::string()> work) {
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
  return IsolatedWork(child, ends[0]);
}

IsolatedWork::~IsolatedWork() {
  if (child == 0)
    return;
  close(answers);
  kill(child, SIGKILL);
  waitForChild(child);
}

llvm::Expected<std::string> IsolatedWork::finish(const Deadline &deadline) {
  std::string answer;
  bool inTime = readPipe(answers, deadline, answer);
  close(answers);
  if (!inTime)
    kill(child, SIGKILL);
  int status = waitForChild(std::exchange(child, 0));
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
