// Ends a run that has gone wrong.
#pragma once

#include <stdexcept>
#include <string>

namespace bench {

/// `main` prints it as "fault: ...".
using Fault = std::runtime_error;

inline std::string quoted(const std::string &name) { return "'" + name + "'"; }

} // namespace bench
