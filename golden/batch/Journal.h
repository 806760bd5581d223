// The results of a batch so far, a line of JSON for each.
#pragma once

#include "semantics/ir/Problem.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/JSON.h"

namespace lockstep {

class BatchJournal {
public:
  /// With no `path`, it holds nothing. A line that an interruption has cut off is passed over.
  static llvm::Expected<BatchJournal> open(llvm::StringRef path);

  /// The job's result, which this journal then counts as used.
  std::optional<llvm::json::Value> take(llvm::StringRef identity);
  llvm::Error add(llvm::StringRef identity, const llvm::json::Value &result) const;
  /// Removes the file, unless it holds results that were not used.
  void close() const;

private:
  llvm::Error append(llvm::StringRef text) const;

  std::string path;
  llvm::StringMap<llvm::json::Value> results; ///< Those that have not been used.
};

} // namespace lockstep
