#include "sim/cpu/HostFeatures.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/TargetParser/Host.h"

using llvm::StringRef;

namespace lockstep::cpu {

/// Only an x86 host says what it lacks.
static std::vector<StringRef> lackedByHost(const Manifest &manifest) {
  llvm::StringMap<bool> host = llvm::sys::getHostCPUFeatures();
  std::vector<StringRef> lacked;
  if (const llvm::json::Array *features = manifest.details.getArray("cpu_features"))
    for (const llvm::json::Value &feature : *features)
      if (StringRef name = feature.getAsString().value_or("");
          host.contains(name) && !host.lookup(name))
        lacked.push_back(name);
  return lacked;
}

static llvm::Error cannotRun(const llvm::Twine &cause) {
  return makeProblem(ProblemKind::Unavailable,
                     cause + "; run the code on a machine that has it, or change --cpu and "
                             "--features");
}

static llvm::Error refuseIfAny(llvm::ArrayRef<StringRef> lacked) {
  if (lacked.empty())
    return llvm::Error::success();
  return cannotRun("this processor lacks " + llvm::join(lacked, ", "));
}

static StringRef chosenFeatures(const Manifest &manifest) {
  return manifest.details.getString("features").value_or("");
}

llvm::Error checkHostFeatures(const Manifest &manifest) {
  // Processors also differ in system instructions, which no compiled program holds.
  static constexpr std::array<StringRef, 14> usedUnasked = {
      "avx",   "bmi", "egpr",   "f16c", "fma",  "gfni", "lzcnt",
      "movbe", "ndd", "popcnt", "sse",  "ssse", "tbm",  "xop"};
  std::vector<StringRef> lacked = lackedByHost(manifest);
  llvm::erase_if(lacked, [&](StringRef name) {
    return llvm::none_of(usedUnasked, [&](StringRef kind) { return name.starts_with(kind); }) &&
           !llvm::is_contained(llvm::split(chosenFeatures(manifest), ','), "+" + name.str());
  });
  return refuseIfAny(lacked);
}

llvm::Error explainIllegalInstruction(const Manifest &manifest, bool isEmulated) {
  if (!isEmulated && manifest.target == "x86")
    return refuseIfAny(lackedByHost(manifest));
  StringRef cpu = manifest.details.getString("cpu").value_or("generic");
  if (llvm::is_contained({"generic", "x86-64", llvm::sys::getHostCPUName().data()}, cpu) &&
      !chosenFeatures(manifest).contains('+'))
    return llvm::Error::success();
  return cannotRun(llvm::Twine(isEmulated ? "this qemu" : "this processor") +
                   " lacks an instruction of '" + (cpu + " " + chosenFeatures(manifest)).str() +
                   "'");
}

} // namespace lockstep::cpu
