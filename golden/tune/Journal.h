// The scores of a search so far. A search depends on nothing else, so replaying them resumes it.
#pragma once

#include "golden/tune/Scoring.h"

namespace lockstep::tune {

class Journal {
public:
  /// `subject` tells this search from others. A file of another search is started anew.
  static llvm::Expected<Journal> open(llvm::StringRef path, llvm::StringRef subject);

  /// Null if the script has not been tried.
  const Score *find(llvm::StringRef script) const;
  /// Writes the file again.
  llvm::Error add(llvm::StringRef script, const Score &score);

  size_t size() const { return scores.size(); }

private:
  std::string path, subject;
  std::map<std::string, Score> scores; ///< By the hash of the script.
};

} // namespace lockstep::tune
