// A stable sort. The standard library's warns of a deprecated function that it calls itself.
#pragma once

#include "llvm/ADT/STLExtras.h"

#include <list>

namespace lockstep {

template <typename Range, typename IsBefore>
void sortStably(Range &range, IsBefore isBefore) {
  std::list sorted(std::make_move_iterator(range.begin()), std::make_move_iterator(range.end()));
  sorted.sort(isBefore);
  llvm::move(sorted, range.begin());
}

} // namespace lockstep
