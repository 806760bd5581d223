// Checks many random programs. docs/fuzzing.md describes the command.
#pragma once

#include "golden/batch/Batch.h"
#include "golden/fuzz/Generator.h"
#include "golden/report/Report.h"

namespace lockstep {

struct CampaignOptions {
  GeneratorOptions first; ///< Each further program takes the next seed.
  int count = 100;
  std::string folder; ///< Gets a folder for each failure. Empty for a temporary one.
  bool keep = false;  ///< Also saves the programs that pass.
  bool reduce = true;
  BatchOptions batch;
};

/// A program whose check did not end in agreement.
struct FuzzFailure {
  uint64_t seed = 0;
  std::string status; ///< A verdict, `refused` or `fault`.
  std::string pass, reason;
  std::string folder, reduced; ///< The second is empty if it was not reduced.
};

struct Campaign {
  int programs = 0;
  int exact = 0; ///< Those that agreed with no rounding.
  ProgramMix mix;
  std::vector<FuzzFailure> failures;

  ExitCode exitCode() const;
};

/// Checks each program in a process of its own, with its seed for the inputs too. `onProgram` hears
/// of each, with its failure or null. Fails if `options` would suit no program.
llvm::Expected<Campaign>
runCampaign(const CampaignOptions &campaign, const Options &options,
            llvm::function_ref<void(const Campaign &, const FuzzFailure *)> onProgram);

llvm::json::Value toJson(const Campaign &campaign);

/// The totals and the mix.
void printSummary(const Campaign &campaign, llvm::raw_ostream &os);

} // namespace lockstep
