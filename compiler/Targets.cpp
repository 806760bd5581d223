#include "compiler/Target.h"

#include "compiler/cpu/CpuTarget.h"
#include "compiler/cuda/CudaTarget.h"
#include "compiler/hardware/HlsTarget.h"
#include "compiler/hardware/RtlTarget.h"
#include "compiler/sizes/SizedTarget.h"

namespace lockstep {

llvm::ArrayRef<const Target *> allTargets() {
  static const auto owned = llvm::map_to_vector(
      std::array{&cpu::x86Target(), &cpu::aarch64Target(), &cpu::armv7Target(),
                 &hardware::rtlTarget(), &hardware::hlsTarget(), &cuda::cudaTarget()},
      [](const Target *target) { return sizes::withRunTimeSizes(*target); });
  static const auto targets =
      llvm::map_to_vector(owned, [](const auto &target) -> const Target * { return target.get(); });
  return targets;
}

const Target *findTarget(llvm::StringRef name) {
  for (const Target *target : allTargets())
    if (target->name() == name)
      return target;
  return nullptr;
}

} // namespace lockstep
