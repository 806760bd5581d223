#include "golden/report/Profile.h"

namespace lockstep {

void addProfile(const RunResult &result, Report &report) {
  if (result.profile.empty()) {
    report.notes.emplace_back(
        "only code that was compiled for a CPU with --profile has one; "
        "'estimate' gives hardware's tasks, and a CUDA folder's bench.cu its launches");
    return;
  }
  llvm::json::Array entries;
  double total = 0;
  for (const auto &[layer, seconds] : result.profile) {
    entries.push_back(llvm::json::Object{{"layer", layer}, {"seconds", seconds}});
    total += seconds;
  }
  report.ownFields["profile"] = std::move(entries);
  report.outputs.emplace_back("  microseconds  share  layer");
  for (const auto &[layer, seconds] : result.profile) {
    std::string name = layer;
    llvm::erase_if(name, [](unsigned char letter) { return letter < ' '; });
    report.outputs.push_back(llvm::formatv("  {0,12:f1} {1,5:f1}%  {2}", 1e6 * seconds,
                                           total > 0 ? 100 * seconds / total : 0, name));
  }
  if (result.mode == RunMode::Emulated)
    report.notes.emplace_back("these times are qemu's, and say nothing about the processor");
}

} // namespace lockstep
