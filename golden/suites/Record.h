// What a suite stores about one case: record.json, and the tensors that it names.
#pragma once

#include "golden/judge/Reference.h"

namespace lockstep::suites {

/// Steps that give the same results share them.
using SharedResults = std::shared_ptr<const Results>;

struct StepRecord {
  std::string pass;
  std::string digest;    ///< Of the IR that it left.
  SharedResults results; ///< Null if that IR could not be interpreted.
};

struct PathRecord {
  std::string name;
  std::string cpu; ///< A processor for which the path takes these steps, where that matters.
  std::vector<StepRecord> steps;
  SharedResults results;
  std::optional<int64_t> cycles;
};

struct Record {
  std::vector<std::string> needs; ///< The flags that brought the user's own passes.
  std::vector<InputSet> sets;     ///< Their outputs are those of the first path.
  std::vector<PathRecord> paths;

  static llvm::Expected<Record> read(llvm::StringRef folder, const Signature &signature);
  /// The first set becomes the case's `input_N.npy`. The rest goes under `recorded/`.
  llvm::Error write(llvm::StringRef folder) const;
};

inline constexpr llvm::StringLiteral recordName = "record.json";
inline constexpr llvm::StringLiteral recordedName = "recorded";

/// Where a set's inputs are.
std::vector<std::string> inputFilesOf(llvm::StringRef folder, size_t set, size_t count);

/// Parses a suite's JSON file, and refuses a format that this release does not know.
llvm::Expected<llvm::json::Value> readVersioned(llvm::StringRef path, llvm::StringRef folder);
llvm::Error writeVersioned(llvm::StringRef path, llvm::json::Object fields);

/// The first difference, or agreement. NaN payloads aside, every bit counts.
Outcome compareResults(const Results &recorded, const Results &actual);

} // namespace lockstep::suites
