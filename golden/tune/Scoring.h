// How quick a program is under a schedule: measured where the target runs, and otherwise estimated.
#pragma once

#include "golden/Options.h"
#include "semantics/ir/Problem.h"

#include <map>

namespace lockstep::tune {

struct Score {
  double total = HUGE_VAL;              ///< Infinite if the schedule was refused.
  std::map<std::string, double> layers; ///< Empty if they cannot be told apart.
};

class Scorer {
public:
  /// Fails as `Unavailable` if this machine can neither time nor estimate the target.
  static llvm::Expected<Scorer> create(llvm::StringRef program, llvm::StringRef target,
                                       const Options &options);

  /// `schedule` is a file. The first score settles how many runs the others take, and how many DSPs
  /// they may use if the options do not say.
  llvm::Expected<Score> score(llvm::StringRef schedule, const Deadline &deadline,
                              bool byLayer = true);

  bool isMeasured() const { return method == Method::Cpu || method == Method::Gpu; }
  /// Such as `measured seconds`.
  llvm::StringRef unit() const { return isMeasured() ? "measured seconds" : "estimated cycles"; }

private:
  enum class Method : uint8_t { Cpu, Gpu, GpuCounts, Hardware };

  llvm::Expected<Score> measure(const Options &trial);
  llvm::Expected<Score> estimate(const Options &trial);

  std::string program, target;
  Options options;
  Method method = Method::Cpu;
  int repeat = 0;
  std::optional<int64_t> mostDsp;
};

/// From ptxas's registers and spills, and the counted traffic of each launch's first block.
llvm::Expected<Score> scoreGpuCounts(llvm::StringRef program, const Options &options);

} // namespace lockstep::tune
