// Work that may crash or hang, done in a forked child.
#pragma once

#include "semantics/ir/Deadline.h"
#include "semantics/ir/Problem.h"

#include <sys/types.h>

namespace lockstep {

/// Gives what `work` returns. Fails as `Crash`, saying how, if the child dies or exits first, and
/// as `Limit` once the deadline has passed. Nothing that `work` changes in memory is seen here.
llvm::Expected<std::string> runIsolated(llvm::function_ref<std::string()> work,
                                        const Deadline &deadline);

/// The same in two steps, so that several can run at once. One that is dropped is killed.
class IsolatedWork {
public:
  static llvm::Expected<IsolatedWork> start(llvm::function_ref<std::string()> work);
  IsolatedWork(IsolatedWork &&other) noexcept
      : child(std::exchange(other.child, 0)), answers(other.answers) {}
  IsolatedWork &operator=(IsolatedWork &&) = delete;
  ~IsolatedWork();

  /// Has something to read once the work has ended.
  int pipe() const { return answers; }
  llvm::Expected<std::string> finish(const Deadline &deadline);

private:
  IsolatedWork(pid_t child, int answers) : child(child), answers(answers) {}
  pid_t child;
  int answers;
};

} // namespace lockstep
