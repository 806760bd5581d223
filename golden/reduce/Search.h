// Applies the reductions until none of them keeps the finding.
#pragma once

#include "golden/reduce/Reductions.h"
#include "golden/reduce/Trials.h"

#include <unordered_set>

namespace lockstep::reduce {

class Search {
public:
  /// `onBetter` is told of each candidate that has the finding and is the smallest so far, with its
  /// text. `announce` is told what the search is doing.
  struct Listener {
    std::function<void(const Candidate &, llvm::StringRef)> onBetter;
    std::function<void(const std::string &)> announce;
  };

  Search(Trials &trials, Listener listener, Deadline end)
      : trials(trials), listener(std::move(listener)), end(end) {}

  /// Goes on from `candidate`, whatever its size. False if it lacks the finding.
  bool adopt(Candidate candidate);
  /// Shrinks the ops, shapes and pipeline of the current candidate.
  void shrinkProgram();
  /// Goes back to the best candidate, and makes its inputs plain. That comes last, because varied
  /// values are what keeps a finding in sight while the program changes.
  void finish();

  const Candidate &best() const { return smallest; }

private:
  bool attempt(Candidate candidate, bool mustShrink);
  bool attempt(const Reduction &reduction, Span span);
  bool run(const Reduction &reduction);
  bool runAll(llvm::ArrayRef<Reduction> reductions);
  void decideOnSweeping();
  void varyInputs();
  Reduction cut(Cut kind) const;

  Trials &trials;
  Listener listener;
  Deadline end;

  Candidate current, smallest;
  Size currentSize, smallestSize;
  bool sweeps = true; ///< False while the finding needs dead code.
  std::unordered_set<size_t> rejected;
};

} // namespace lockstep::reduce
