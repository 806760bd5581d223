#include "sim/Runner.h"

namespace lockstep {

const Runner *findRunner(llvm::StringRef name) {
  static const std::vector<const Runner *> runners = {};
  for (const Runner *runner : runners)
    if (runner->name() == name)
      return runner;
  return nullptr;
}

} // namespace lockstep
