#include "compiler/cpu/Machine.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/X86TargetParser.h"

#include <mutex>

namespace lockstep::cpu {

static void registerCodeGenerators() {
  static std::once_flag once;
  std::call_once(once, [] {
    llvm::InitializeAllTargetInfos();
    llvm::InitializeAllTargets();
    llvm::InitializeAllTargetMCs();
    llvm::InitializeAllAsmPrinters();
  });
}

/// A virtual machine may hide features that its processor's name implies.
static std::string hostFeatures() {
  std::vector<std::string> features;
  for (const auto &feature : llvm::sys::getHostCPUFeatures())
    features.push_back((feature.second ? "+" : "-") + feature.first().str());
  llvm::sort(features);
  return llvm::join(features, ",");
}

llvm::Expected<Machine> Machine::create(llvm::Triple::ArchType architecture, llvm::StringRef cpu) {
  registerCodeGenerators();
  llvm::Triple triple(llvm::Triple::getArchTypeName(architecture), "unknown", "linux", "gnu");
  std::string complaint;
  const llvm::Target *target = llvm::TargetRegistry::lookupTarget(triple, complaint);
  if (!target)
    return makeProblem(ProblemKind::Unavailable, complaint + "; install Debian's LLVM 22");

  std::string features;
  if (cpu.empty() && llvm::Triple(llvm::sys::getProcessTriple()).getArch() == architecture) {
    cpu = llvm::sys::getHostCPUName();
    features = hostFeatures();
  }
  if (cpu.empty() || cpu == "generic")
    cpu = triple.isX86() ? "x86-64" : "generic";
  std::unique_ptr<llvm::MCSubtargetInfo> names(target->createMCSubtargetInfo(triple, "", ""));
  if (!names->isCPUStringValid(cpu) ||
      (triple.isX86() && llvm::X86::parseArchX86(cpu, /*Only64Bit=*/true) == llvm::X86::CK_None))
    return makeProblem(ProblemKind::BadInput,
                       "'" + cpu + "' is no " + triple.getArchName() + " processor; try " +
                           (triple.isX86() ? "x86-64, x86-64-v3 or x86-64-v4"
                                           : "generic, cortex-a72 or neoverse-n1"));

  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  Machine machine;
  machine.codeGenerator.reset(
      target->createTargetMachine(triple, cpu, features, options, llvm::Reloc::PIC_));
  const llvm::MCSubtargetInfo &processor = *machine.codeGenerator->getMCSubtargetInfo();
  if (!triple.isX86())
    machine.unit = {.bits = 128, .registers = 32};
  else if (processor.checkFeatures("+avx512f"))
    machine.unit = {.bits = 512, .registers = 32};
  else
    machine.unit = {.bits = processor.checkFeatures("+avx") ? 256U : 128U, .registers = 16};
  machine.fusesMultiplyAdd = !triple.isX86() || processor.checkFeatures("+fma");
  return machine;
}

} // namespace lockstep::cpu
