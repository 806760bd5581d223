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

  const llvm::json::Value *find(llvm::StringRef identity) const;
  llvm::Error add(llvm::StringRef identity, const llvm::json::Value &result) const;
  void remove() const;

private:
  llvm::Error append(llvm::StringRef text) const;

  std::string path;
  llvm::StringMap<llvm::json::Value> results;
};

} // namespace lockstep
