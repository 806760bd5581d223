#include "compiler/Target.h"

#include "compiler/cpu/CpuTarget.h"
#include "compiler/cuda/CudaTarget.h"
#include "compiler/hardware/HlsTarget.h"
#include "compiler/hardware/RtlTarget.h"

namespace lockstep {

llvm::ArrayRef<const Target *> allTargets() {
  static const std::vector<const Target *> targets = {
      &cpu::x86Target(),      &cpu::aarch64Target(),  &cpu::armv7Target(),
      &hardware::rtlTarget(), &hardware::hlsTarget(), &cuda::cudaTarget()};
  return targets;
}

const Target *findTarget(llvm::StringRef name) {
  for (const Target *target : allTargets())
    if (target->name() == name)
      return target;
  return nullptr;
}

} // namespace lockstep
