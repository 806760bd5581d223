#include "compiler/cpu/Machine.h"

#include "compiler/NearNames.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/ARMTargetParser.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/X86TargetParser.h"

#include <mutex>

using llvm::StringRef;
using llvm::Triple;

namespace lockstep::cpu {

namespace {

struct Architecture {
  StringRef path, triple, baseline, examples;
  StringRef added; ///< To every processor's features.
  /// What the calling convention and exact floating arithmetic rest on.
  StringRef needed;

  static const Architecture &of(Triple::ArchType type);

  /// Null if LLVM was built without it.
  const llvm::Target *target() const;
  /// Holds the tables of names. Null like `target`.
  std::unique_ptr<llvm::MCSubtargetInfo> describe(StringRef cpu = {}) const;
  std::vector<StringRef> processors() const;
  std::vector<StringRef> features() const;
};

using Names = std::vector<StringRef> (Architecture::*)() const;

} // namespace

const Architecture &Architecture::of(Triple::ArchType type) {
  static constexpr Architecture x86{
      .path = "x86",
      .triple = "x86_64-unknown-linux-gnu",
      .baseline = "x86-64",
      .examples = "x86-64, x86-64-v3 or x86-64-v4",
      .needed = "+64bit,+64bit-mode,+sse2,-16bit-mode,-32bit-mode,-soft-float"};
  static constexpr Architecture aarch64{.path = "aarch64",
                                        .triple = "aarch64-unknown-linux-gnu",
                                        .baseline = "generic",
                                        .examples = "generic, cortex-a72 or neoverse-n1",
                                        .needed = "+fp-armv8"};
  static constexpr Architecture armv7{
      .path = "armv7",
      .triple = "armv7-unknown-linux-gnueabihf",
      .baseline = "generic",
      .examples = "generic, cortex-a7 or cortex-a53",
      .added = "+neon,-neonfp",
      .needed = "+aclass,+v7,+vfp2,-mclass,-rclass,-mve,-noarm,-soft-float,-neonfp,"
                "-big-endian-instructions"};
  if (type == Triple::x86_64)
    return x86;
  return type == Triple::aarch64 ? aarch64 : armv7;
}

const llvm::Target *Architecture::target() const {
  static std::once_flag once;
  std::call_once(once, [] {
    llvm::InitializeAllTargetInfos();
    llvm::InitializeAllTargets();
    llvm::InitializeAllTargetMCs();
    llvm::InitializeAllAsmPrinters();
    llvm::InitializeAllAsmParsers();
  });
  std::string complaint;
  return llvm::TargetRegistry::lookupTarget(Triple(triple), complaint);
}

std::unique_ptr<llvm::MCSubtargetInfo> Architecture::describe(StringRef cpu) const {
  const llvm::Target *found = target();
  return std::unique_ptr<llvm::MCSubtargetInfo>(
      found ? found->createMCSubtargetInfo(Triple(triple), cpu, "") : nullptr);
}

std::vector<StringRef> Architecture::processors() const {
  std::vector<StringRef> names;
  auto suits = [this](StringRef cpu) {
    if (Triple(triple).isX86())
      return llvm::X86::parseArchX86(cpu, /*Only64Bit=*/true) != llvm::X86::CK_None;
    return !Triple(triple).isARM() || cpu == baseline ||
           llvm::ARM::parseArchProfile(llvm::ARM::getArchName(llvm::ARM::parseCPUArch(cpu))) ==
               llvm::ARM::ProfileKind::A;
  };
  if (auto tables = describe())
    for (const llvm::SubtargetSubTypeKV &processor : tables->getAllProcessorDescriptions())
      if (suits(processor.Key))
        names.emplace_back(processor.Key);
  return names;
}

std::vector<StringRef> Architecture::features() const {
  std::vector<StringRef> names;
  if (auto tables = describe())
    for (const llvm::SubtargetFeatureKV &feature : tables->getAllProcessorFeatures())
      names.emplace_back(feature.Key);
  return names;
}

/// `hint` stands in where no name is near.
static llvm::Error checkName(const Architecture &own, StringRef name, StringRef kind, Names names,
                             const llvm::Twine &hint) {
  std::vector<StringRef> known = (own.*names)();
  if (llvm::is_contained(known, name))
    return llvm::Error::success();
  std::vector<StringRef> paths;
  for (Triple::ArchType type : Machine::architectures) {
    std::vector<StringRef> others = (Architecture::of(type).*names)();
    if (llvm::is_contained(others, name))
      paths.push_back(Architecture::of(type).path);
    llvm::append_range(known, others);
  }
  if (!paths.empty())
    return makeProblem(ProblemKind::Unsupported, "'" + name + "' is a " + kind + " of " +
                                                     llvm::join(paths, " and ") + ", not of " +
                                                     own.path);
  std::string near = suggestNames(name, known);
  return makeProblem(ProblemKind::BadInput, "'" + name + "' is no " + own.path + " " + kind +
                                                (near.empty() ? hint.str() : near));
}

static llvm::Error checkFeature(const Architecture &own, StringRef name) {
  return checkName(own, name, "feature", &Architecture::features,
                   "; 'llc-22 -mtriple=" + own.triple + " -mattr=help' lists them");
}

/// A virtual machine may hide features that its processor's name implies.
static std::vector<std::string> hostFeatures() {
  std::vector<std::string> features;
  for (const auto &feature : llvm::sys::getHostCPUFeatures())
    features.push_back((feature.second ? "+" : "-") + feature.first().str());
  llvm::sort(features);
  return features;
}

static Machine machineOf(const Architecture &own, StringRef cpu, StringRef features) {
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  Triple triple(own.triple);
  options.UseInitArray = true;
  if (triple.isARM())
    options.FloatABIType = llvm::FloatABI::Hard;
  Machine machine;
  machine.codeGenerator.reset(
      own.target()->createTargetMachine(triple, cpu, features, options, llvm::Reloc::PIC_));
  if (machine.has("avx512f"))
    machine.unit = {.bits = 512, .registers = 32};
  else
    machine.unit = {.bits = machine.has("avx") ? 256U : 128U,
                    .registers = triple.isAArch64() ? 32U : 16U};
  machine.fusesMultiplyAdd = triple.isAArch64() || machine.has("fma") || machine.has("vfp4");
  return machine;
}

llvm::Expected<Machine> Machine::create(Triple::ArchType architecture, StringRef cpu,
                                        StringRef features) {
  const Architecture &own = Architecture::of(architecture);
  if (!own.target())
    return makeProblem(ProblemKind::Unavailable,
                       "this LLVM cannot compile for " + own.path + "; install Debian's LLVM 22");

  std::vector<std::string> all;
  if (cpu.empty() && Triple(llvm::sys::getProcessTriple()).getArch() == architecture) {
    cpu = llvm::sys::getHostCPUName();
    all = hostFeatures();
  }
  if (cpu.empty() || cpu == "generic")
    cpu = own.baseline;
  // AArch64's processors have aliases, which no table lists.
  if (architecture != Triple::aarch64 || !own.describe()->isCPUStringValid(cpu))
    if (llvm::Error error =
            checkName(own, cpu, "processor", &Architecture::processors, "; try " + own.examples))
      return error;

  std::vector<std::string> chosen;
  for (StringRef feature : llvm::split(features, ',')) {
    feature = feature.trim();
    if (feature.empty())
      continue;
    bool isOff = feature.starts_with("-");
    feature = feature.drop_front(isOff || feature.starts_with("+") ? 1 : 0);
    if (llvm::Error error = checkFeature(own, feature))
      return error;
    chosen.push_back((isOff ? "-" : "+") + feature.str());
  }
  if (!own.added.empty())
    all.push_back(own.added.str());
  llvm::append_range(all, chosen);

  Machine machine = machineOf(own, cpu, llvm::join(all, ","));
  machine.chosenFeatures = llvm::join(chosen, ",");
  for (StringRef feature : llvm::split(own.needed, ','))
    if (!chosen.empty() && machine.has(feature.drop_front()) != feature.starts_with("+"))
      return makeProblem(ProblemKind::BadInput,
                         own.path + " code needs '" + feature + "', which the features '" +
                             machine.chosenFeatures + "' undo; choose others");
  return machine;
}

StringRef Machine::path() const { return Architecture::of(architecture()).path; }

bool Machine::has(StringRef feature) const {
  const llvm::MCSubtargetInfo &processor = *codeGenerator->getMCSubtargetInfo();
  llvm::ArrayRef<llvm::SubtargetFeatureKV> known = processor.getAllProcessorFeatures();
  const auto *found = llvm::lower_bound(known, feature);
  return found != known.end() && found->Key == feature && processor.hasFeature(found->Value);
}

llvm::Error Machine::checkKnows(StringRef feature) const {
  return checkFeature(Architecture::of(architecture()), feature);
}

std::vector<std::string> Machine::features() const {
  std::vector<std::string> names;
  for (const auto &feature : codeGenerator->getMCSubtargetInfo()->getEnabledProcessorFeatures())
    names.emplace_back(feature.Key);
  return names;
}

std::vector<std::string> Machine::lackedFeatures() const {
  const Architecture &own = Architecture::of(architecture());
  std::unique_ptr<llvm::MCSubtargetInfo> tables = own.describe();
  llvm::FeatureBitset offered;
  std::vector<StringRef> processors = own.processors();
  tables->setFeatureBits({});
  for (const llvm::SubtargetSubTypeKV &processor : tables->getAllProcessorDescriptions())
    if (llvm::is_contained(processors, processor.Key))
      offered = tables->SetFeatureBitsTransitively(processor.Implies.getAsBitset());

  std::vector<std::pair<size_t, std::string>> lacked;
  for (const llvm::SubtargetFeatureKV &feature : tables->getAllProcessorFeatures()) {
    if (!offered[feature.Value] || has(feature.Key))
      continue;
    tables->setFeatureBits({});
    lacked.emplace_back(tables->SetFeatureBitsTransitively({feature.Value}).count(), feature.Key);
  }
  llvm::sort(lacked);
  auto names = llvm::make_second_range(lacked);
  return {names.begin(), names.end()};
}

Machine Machine::with(llvm::ArrayRef<std::string> features) const {
  std::string all = codeGenerator->getTargetFeatureString().str();
  for (const std::string &feature : features)
    all += (all.empty() ? "+" : ",+") + feature;
  return machineOf(Architecture::of(architecture()), codeGenerator->getTargetCPU(), all);
}

} // namespace lockstep::cpu
