#include "compiler/NearNames.h"

#include "llvm/ADT/StringExtras.h"

namespace lockstep {

std::string suggestNames(llvm::StringRef name, llvm::ArrayRef<llvm::StringRef> known) {
  constexpr size_t most = 3;
  unsigned least = std::clamp<unsigned>(name.size() / 3, 1, 4);
  std::vector<llvm::StringRef> nearest;
  for (llvm::StringRef candidate : known) {
    unsigned distance = name.edit_distance_insensitive(candidate, true, least);
    if (distance < least) {
      least = std::max(distance, 1U);
      nearest.clear();
    }
    if (distance <= least && nearest.size() < most && !llvm::is_contained(nearest, candidate))
      nearest.push_back(candidate);
  }
  return nearest.empty() ? "" : "; did you mean '" + llvm::join(nearest, "' or '") + "'?";
}

} // namespace lockstep
