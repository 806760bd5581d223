#include "golden/passes/Worker.h"

#include "semantics/ir/Process.h"

#include "llvm/Support/ErrorHandling.h"

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <fstream>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

using Clock = std::chrono::steady_clock;

namespace lockstep {

static constexpr int pollMilliseconds = 20;
static constexpr size_t keptOutput = 1 << 20;

Allowance Allowance::of(const Options &options) {
  // Below these floors, limits that were meant for the interpreter would accuse sound passes.
  constexpr double leastSeconds = 1;
  constexpr int64_t leastBytes = int64_t(256) << 20;
  int64_t installed = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  int64_t usual = std::min(int64_t(8) << 30, installed / 2);
  return {std::max(options.timeoutSeconds(), leastSeconds),
          std::max(options.maxMemory.value_or(usual), leastBytes)};
}

Deadline Allowance::deadline() const { return secondsFromNow(seconds); }

/// The last line before LLVM's stack dump, which is where an assertion or a fatal error speaks.
static std::string lastWords(llvm::StringRef output) {
  output = output.take_front(std::min(output.find("PLEASE submit"), output.find("Stack dump")));
  output = output.rtrim();
  std::string words = output.substr(output.rfind('\n') + 1).trim().take_front(300).str();
  llvm::erase_if(words, [](unsigned char c) { return c < ' '; });
  return words;
}

Problem Ending::asProblem(const Allowance &allowance) const {
  Problem problem;
  problem.kind = cause == Time ? ProblemKind::Limit : ProblemKind::Crash;
  if (cause == Time)
    problem.message = llvm::formatv("did not finish in {0:f0} s (--timeout)", allowance.seconds);
  else if (cause == Memory)
    problem.message = llvm::formatv("took more than {0} MiB (--max-memory)", allowance.bytes >> 20);
  else if (cause == Signal)
    problem.message = llvm::formatv("crashed ({0})", strsignal(code));
  else
    problem.message = llvm::formatv("ended the process with exit code {0}", code);
  if (std::string words = lastWords(output); !words.empty())
    problem.message += "; its last words: " + words;
  return problem;
}

/// Of a process and its descendants.
static int64_t residentBytes(pid_t process, bool withDescendants) {
  int64_t mapped = 0;
  int64_t resident = 0;
  int64_t fromFiles = 0;
  std::ifstream(llvm::formatv("/proc/{0}/statm", process).str()) >> mapped >> resident >> fromFiles;
  int64_t bytes = (resident - fromFiles) * sysconf(_SC_PAGESIZE);
  std::ifstream children(llvm::formatv("/proc/{0}/task/{0}/children", process).str());
  for (pid_t child = 0; withDescendants && children >> child;)
    bytes += residentBytes(child, withDescendants);
  return bytes;
}

/// No exception may climb from here into the parent's frames.
[[noreturn]] static void becomeWorker(llvm::function_ref<void(Worker::Send)> work, int messages,
                                      int output) noexcept {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  rlimit noCore{0, 0};
  setrlimit(RLIMIT_CORE, &noCore);
  for (int signal : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP})
    std::ignore = std::signal(signal, SIG_DFL);
  llvm::remove_fatal_error_handler();
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  work([&](llvm::StringRef message) {
    uint64_t size = message.size();
    llvm::raw_fd_ostream(messages, /*shouldClose=*/false)
        << llvm::StringRef(reinterpret_cast<const char *>(&size), sizeof size) << message;
  });
  _exit(0);
}

llvm::Expected<std::unique_ptr<Worker>> Worker::start(llvm::function_ref<void(Send)> work,
                                                      int64_t memory) {
  llvm::outs().flush();
  std::ignore = std::fflush(nullptr);
  std::unique_ptr<Worker> worker(new Worker());
  worker->memoryLimit = memory + residentBytes(getpid(), /*withDescendants=*/false);
  std::array messages = {-1, -1};
  std::array output = {-1, -1};
  if (pipe2(messages.data(), O_CLOEXEC) == 0 && pipe2(output.data(), O_CLOEXEC) == 0)
    worker->child = fork();
  if (worker->child == 0)
    becomeWorker(work, messages[1], output[1]);
  int cause = errno;
  close(messages[1]);
  close(output[1]);
  worker->messagePipe = messages[0];
  worker->outputPipe = output[0];
  if (worker->child < 0)
    return makeProblem(ProblemKind::Internal,
                       llvm::Twine("cannot start a process: ") + std::strerror(cause));
  setpgid(worker->child, worker->child);
  return worker;
}

Worker::~Worker() {
  if (child > 0)
    stop(Ending::Time);
  for (int pipe : {messagePipe, outputPipe})
    if (pipe >= 0)
      close(pipe);
}

void Worker::stop(Ending::Cause cause) {
  kill(-child, SIGKILL);
  kill(child, SIGKILL);
  waitForChild(child);
  child = -1;
  end.cause = cause;
}

bool Worker::hasEnded() {
  int status = 0;
  if (child < 0 || waitpid(child, &status, WNOHANG) == 0)
    return child < 0;
  child = -1;
  end.cause = WIFSIGNALED(status) ? Ending::Signal : Ending::Exit;
  end.code = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
  return true;
}

/// Reads what is waiting in either pipe. False if nothing came.
bool Worker::drain(int milliseconds) {
  std::array<pollfd, 2> watched = {
      {{.fd = messagePipe, .events = POLLIN}, {.fd = outputPipe, .events = POLLIN}}};
  bool bothClosed = messagePipe < 0 && outputPipe < 0;
  if (poll(watched.data(), watched.size(), bothClosed ? std::min(milliseconds, 1) : milliseconds) <=
      0)
    return false;
  std::array<char, 1 << 16> chunk;
  for (auto [entry, pipe, text] : llvm::zip(watched, std::array{&messagePipe, &outputPipe},
                                            std::array{&received, &end.output})) {
    ssize_t count = entry.revents ? read(*pipe, chunk.data(), chunk.size()) : -1;
    if (count > 0)
      text->append(chunk.data(), count);
    else if (count == 0)
      close(std::exchange(*pipe, -1));
  }
  if (end.output.size() > 2 * keptOutput) {
    end.output.erase(0, end.output.size() - keptOutput);
    end.isCut = true;
  }
  return true;
}

std::optional<std::string> Worker::takeMessage() {
  uint64_t size = 0;
  if (received.size() < sizeof size)
    return std::nullopt;
  std::memcpy(&size, received.data(), sizeof size);
  if (received.size() - sizeof size < size)
    return std::nullopt;
  std::string message = received.substr(sizeof size, size);
  received.erase(0, sizeof size + size);
  return message;
}

std::optional<std::string> Worker::receive(const Deadline &deadline) {
  for (Clock::time_point weighed = Clock::now();;) {
    if (std::optional<std::string> message = takeMessage())
      return message;
    if (hasEnded()) {
      if (!hasPassed(deadline) && drain(0))
        continue;
      return std::nullopt;
    }
    drain(pollMilliseconds);
    if (Clock::now() - weighed < std::chrono::milliseconds(pollMilliseconds))
      continue;
    weighed = Clock::now();
    if (hasPassed(deadline))
      stop(Ending::Time);
    else if (residentBytes(child, /*withDescendants=*/true) > memoryLimit)
      stop(Ending::Memory);
  }
}

} // namespace lockstep
