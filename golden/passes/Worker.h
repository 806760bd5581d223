// A child process that reports as it goes, and is stopped when it takes too long or too much.
#pragma once

#include "golden/Options.h"

#include <sys/types.h>

namespace lockstep {

/// What one pass may use.
struct Allowance {
  double seconds = 0;
  int64_t bytes = 0;

  static Allowance of(const Options &options);
  /// Counted from now.
  Deadline deadline() const;
};

struct Ending {
  enum Cause : uint8_t { Exit, Signal, Time, Memory };

  Cause cause = Exit;
  int code = 0;       ///< The exit code, or the signal.
  std::string output; ///< The end of its standard output and error.
  bool isCut = false; ///< Whether there was more before that.

  /// A `Limit` if time ran out. Otherwise a `Crash` that quotes the child's last words.
  Problem asProblem(const Allowance &allowance) const;
};

class Worker {
public:
  using Send = llvm::function_ref<void(llvm::StringRef)>;

  /// Forks. `memory` is how many bytes the child and its own children may add.
  static llvm::Expected<std::unique_ptr<Worker>> start(llvm::function_ref<void(Send)> work,
                                                       int64_t memory);
  Worker(const Worker &) = delete;
  Worker &operator=(const Worker &) = delete;
  ~Worker();

  /// The next message, or nothing once the child has ended or has been stopped.
  std::optional<std::string> receive(const Deadline &deadline);
  /// Valid once `receive` has given nothing.
  const Ending &ending() const { return end; }

private:
  Worker() = default;
  std::optional<std::string> takeMessage();
  bool drain(int milliseconds);
  bool hasEnded();
  void stop(Ending::Cause cause);

  pid_t child = -1;
  int messagePipe = -1, outputPipe = -1;
  int64_t memoryLimit = 0;
  std::string received;
  Ending end;
};

} // namespace lockstep
