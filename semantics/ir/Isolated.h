// Work that may crash or hang, done in a forked child.
#pragma once

#include "semantics/ir/Deadline.h"
#include "semantics/ir/Problem.h"

namespace lockstep {

/// Gives what `work` returns. Fails as `Crash`, saying how, if the child dies or exits first, and
/// as `Limit` once the deadline has passed. Nothing that `work` changes in memory is seen here.
llvm::Expected<std::string> runIsolated(llvm::function_ref<std::string()> work,
                                        const Deadline &deadline);

} // namespace lockstep
