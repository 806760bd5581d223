// The moment at which long work gives up.
#pragma once

#include <chrono>
#include <optional>

namespace lockstep {

/// Empty means never.
using Deadline = std::optional<std::chrono::steady_clock::time_point>;

inline std::chrono::steady_clock::time_point secondsFromNow(double seconds) {
  using Clock = std::chrono::steady_clock;
  return Clock::now() +
         std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

inline bool hasPassed(const Deadline &deadline) {
  return deadline && std::chrono::steady_clock::now() >= *deadline;
}

} // namespace lockstep
