// The SystemC model. A clocked process for each task replays its log on bounded channels: it
// advances in a cycle only if every op that is due can proceed.
#pragma once

#include "Json.h"

#include <optional>

namespace bench {

struct ReplayOptions {
  std::optional<int64_t> kernel; ///< Runs this one alone.
  std::optional<int64_t> limit;  ///< In cycles.
  std::string waveform;          ///< The path of a VCD file; empty for none.
};

/// Runs the kernels, whose files hold `sources`, and prints the outcome. Whether they finished.
bool replay(const Json &manifest, const std::vector<std::string> &sources,
            const ReplayOptions &options);

} // namespace bench
