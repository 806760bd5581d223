#include "tools/Supervisor.h"

#include "golden/report/Report.h"
#include "semantics/ir/Process.h"

#include <array>
#include <csignal>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

using Clock = std::chrono::steady_clock;

namespace lockstep {

static constexpr std::chrono::seconds progressInterval(3);
/// For an activity that has been shown already.
static constexpr std::chrono::seconds reminderInterval(30);

/// An activity crosses the pipe as its fields, each ended by a zero byte. What follows the last
/// one is the text of the `Finish`.
static constexpr std::array fields = {&Activity::program, &Activity::path, &Activity::doing};

static void send(int pipe, const Activity &activity) {
  llvm::raw_fd_ostream os(pipe, /*shouldClose=*/false);
  for (auto field : fields)
    os << (activity.*field).c_str() << '\0';
}

/// Moves whole activities from `pending` to `latest`. False if there is none.
static bool receive(std::string &pending, Activity &latest) {
  bool received = false;
  while (llvm::count(pending, '\0') >= std::ssize(fields)) {
    for (auto field : fields) {
      size_t end = pending.find('\0');
      latest.*field = pending.substr(0, end);
      pending.erase(0, end + 1);
    }
    received = true;
  }
  return received;
}

/// Shows progress until the pipe closes, and gives the last activity.
static Activity watch(int pipe, std::string &pending) {
  Activity latest;
  std::array<char, 4096> chunk{};
  bool isNew = false;
  const Clock::time_point start = Clock::now();
  for (Clock::time_point shown = start;;) {
    pollfd watched{.fd = pipe, .events = POLLIN};
    if (poll(&watched, 1, /*timeout=*/250) > 0) {
      ssize_t count = read(pipe, chunk.data(), chunk.size());
      if (count <= 0)
        return latest;
      pending.append(chunk.data(), count);
      isNew |= receive(pending, latest);
    }
    if (Clock::now() - shown < (isNew ? progressInterval : reminderInterval))
      continue;
    shown = Clock::now();
    isNew = false;
    llvm::errs() << llvm::formatv("[{0,3} s] {1}: {2}\n", (shown - start) / std::chrono::seconds(1),
                                  latest.path.empty() ? latest.program : latest.path, latest.doing)
                        .str();
  }
}

int flushOutput(int exitCode) {
  llvm::outs().flush();
  if (!llvm::outs().has_error())
    return exitCode;
  llvm::errs() << "lockstep: error: cannot write to standard output: "
               << llvm::outs().error().message() << '\n';
  llvm::outs().clear_error();
  return std::max(exitCode, static_cast<int>(ExitCode::BadInput));
}

std::variant<Finish, Crash> supervise(llvm::function_ref<Finish(const Announce &)> work) {
  llvm::outs().flush();
  std::array<int, 2> ends{};
  pid_t child = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (child < 0)
    return work([](const Activity &) {});
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close(ends[0]);
    Finish finish = work([&](const Activity &activity) { send(ends[1], activity); });
    finish.exitCode = flushOutput(finish.exitCode);
    llvm::raw_fd_ostream(ends[1], /*shouldClose=*/true) << finish.text;
    _exit(finish.exitCode);
  }

  close(ends[1]);
  std::string text;
  Activity last = watch(ends[0], text);
  close(ends[0]);
  int status = waitForChild(child);
  if (!WIFSIGNALED(status))
    return Finish{WEXITSTATUS(status), std::move(text)};
  // These come from outside, and are nobody's fault.
  int signal = WTERMSIG(status);
  if (signal == SIGINT || signal == SIGTERM || signal == SIGPIPE || signal == SIGHUP)
    std::raise(signal);
  return Crash{signal, std::move(last)};
}

} // namespace lockstep
