// Tries every move of one key, then random moves of several, and starts again after any gain.
#pragma once

#include "compiler/schedules/SearchSpace.h"
#include "golden/tune/Scoring.h"

namespace lockstep::tune {

/// One for each knob.
using Settings = std::vector<schedules::Setting>;

struct Search {
  /// Empty once the time is up.
  std::function<llvm::Expected<std::optional<Score>>(const Settings &)> score;
  /// For each knob, around these settings.
  std::function<llvm::Expected<std::vector<std::vector<schedules::Axis>>>(const Settings &)>
      axesAround;
  double leastGain = 0; ///< A smaller part may be noise.

  Settings best;
  Score bestScore;
  bool isFinished = false; ///< Whether it ran out of alternatives before it ran out of time.

  /// Starts from `best`, which has been scored.
  llvm::Error run();
};

} // namespace lockstep::tune
