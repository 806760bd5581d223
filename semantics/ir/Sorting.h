// A stable sort for short lists. The standard one draws warnings from libstdc++ 12's own headers.
#pragma once

#include <algorithm>

namespace lockstep {

template <typename Range, typename Less>
void sortStably(Range &range, Less less) {
  for (auto next = range.begin(); next != range.end(); ++next)
    std::rotate(std::upper_bound(range.begin(), next, *next, less), next, next + 1);
}

} // namespace lockstep
