// Independent jobs, each in a process of its own: several at once, and none twice.
// docs/scale.md describes the flags and the journal.
#pragma once

#include "golden/Options.h"

#include "llvm/Support/JSON.h"

namespace lockstep {

struct BatchOptions {
  int jobs = 1;        ///< At once; 0 for one on each core.
  std::string journal; ///< Keeps each result until the batch is whole.
  std::string shard;   ///< `K/N` takes every Nth job from the Kth, and keeps the journal.
};

struct Batch {
  size_t count = 0;
  /// All that decides a job's result. The journal knows a job by this.
  std::function<std::string(size_t)> identify;
  /// Runs in a child. A failure ends the batch.
  std::function<llvm::Expected<llvm::json::Value>(size_t)> work;
  /// Hears of each job in order: of its result, or of how its process died.
  std::function<void(size_t, llvm::Expected<llvm::json::Value>)> take;

  llvm::Error run(const BatchOptions &options) const;
};

/// For `identify`: the options that shape a result, with the contents of the files that they name.
std::string identityOf(const Options &options);

/// The same for a file, or for every file under a folder.
std::string identityOfPath(llvm::StringRef path);

} // namespace lockstep
