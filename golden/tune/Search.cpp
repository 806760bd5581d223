#include "golden/tune/Search.h"

#include <deque>
#include <random>

namespace lockstep::tune {

using schedules::Axis;
using schedules::Setting;

/// An axis, and an alternative along it.
using Moves = std::deque<std::pair<const Axis *, const Setting *>>;

/// Every axis has a few turns before any has many, since the time may end at any move.
static Moves movesAlong(llvm::ArrayRef<Axis> axes) {
  constexpr size_t turn = 6;
  Moves moves;
  for (size_t first = 0, before = SIZE_MAX; std::exchange(before, moves.size()) != moves.size();
       first += turn)
    for (const Axis &axis : axes)
      for (size_t at = first; at < std::min(first + turn, axis.size()); ++at)
        moves.emplace_back(&axis, &axis[at]);
  return moves;
}

namespace {

class Walk {
public:
  explicit Walk(Search &search) : search(search), movesAll(!search.bestScore.layers.empty()) {}

  llvm::Error run() {
    for (Settings before; hasTime && std::exchange(before, search.best) != search.best;) {
      if (llvm::Error error = search.axesAround(search.best).moveInto(axes))
        return error;
      if (llvm::Error error = sweep())
        return error;
      if (llvm::Error error = search.best == before ? leap() : llvm::Error::success())
        return error;
    }
    search.isFinished = hasTime;
    return llvm::Error::success();
  }

private:
  double partOf(const Score &score, size_t knob) const {
    auto found = score.layers.find(schedules::labelOf(knob));
    return found != score.layers.end() ? found->second : movesAll ? HUGE_VAL : score.total;
  }

  /// Keeps what is better: each knob on its own, if the score tells them apart.
  llvm::Error attempt(const Settings &trial) {
    std::optional<Score> result;
    if (llvm::Error error = search.score(trial).moveInto(result))
      return error;
    hasTime = result.has_value();
    for (size_t knob = 0; result && knob < trial.size(); ++knob) {
      double gain = partOf(search.bestScore, knob) - partOf(*result, knob);
      if (trial[knob] == search.best[knob] || !std::isfinite(gain) ||
          gain <= search.leastGain * partOf(search.bestScore, knob))
        continue;
      search.bestScore.total -= gain;
      if (!movesAll) {
        search.best = trial;
        break;
      }
      search.best[knob] = trial[knob];
      search.bestScore.layers[schedules::labelOf(knob)] -= gain;
    }
    return llvm::Error::success();
  }

  /// Tries every single move. One trial moves all knobs, or else the next in turn.
  llvm::Error sweep() {
    auto moves = llvm::map_to_vector(axes, movesAlong);
    for (size_t next = 0; hasTime && !llvm::all_of(moves, std::mem_fn(&Moves::empty));) {
      Settings trial = search.best;
      for (size_t step = 0; step < moves.size() && (movesAll || trial == search.best); ++step) {
        size_t knob = next++ % moves.size();
        if (moves[knob].empty())
          continue;
        auto [axis, alternative] = moves[knob].front();
        moves[knob].pop_front();
        trial[knob] = schedules::along(trial[knob], *axis, *alternative);
      }
      if (llvm::Error error = attempt(trial))
        return error;
    }
    return llvm::Error::success();
  }

  /// Where no single move helps, several at once may: a pipeline is as slow as each of its slowest
  /// tasks. Ends at the first gain.
  llvm::Error leap() {
    constexpr size_t triesPerMove = 2, mostMoves = 3;
    auto moves = llvm::map_to_vector(axes, movesAlong);
    size_t count =
        movesAll ? 0 : llvm::sum_of(llvm::map_range(moves, std::mem_fn(&Moves::size)), size_t{0});
    for (const Moves &own : moves)
      count = std::max(count, own.size());
    Settings before = search.best;
    for (size_t tries = 0; hasTime && tries < triesPerMove * count && search.best == before;
         ++tries) {
      Settings trial = before;
      for (auto [own, setting] : llvm::zip(moves, trial)) {
        bool isMoved = movesAll || random() % moves.size() < mostMoves;
        for (size_t left = isMoved && !own.empty() ? 1 + random() % 2 : 0; left > 0; --left) {
          // The likelier moves come first.
          auto [axis, alternative] = own[random() % (1 + random() % own.size())];
          setting = schedules::along(setting, *axis, *alternative);
        }
      }
      if (llvm::Error error = attempt(trial))
        return error;
    }
    return llvm::Error::success();
  }

  Search &search;
  bool movesAll;
  bool hasTime = true;
  std::vector<std::vector<Axis>> axes;
  std::mt19937 random; ///< Its seed is fixed, since a search has to replay.
};

} // namespace

llvm::Error Search::run() { return Walk(*this).run(); }

} // namespace lockstep::tune
