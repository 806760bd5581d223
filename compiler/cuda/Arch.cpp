#include "compiler/cuda/Arch.h"

#include "llvm/ADT/StringExtras.h"

namespace lockstep::cuda {

static constexpr std::array<Arch, 4> archs = {{
    {"sm_80", "+ptx70", 2048, 164 << 10, 108, 1100, 64, 32, 1024},
    {"sm_86", "+ptx71", 1536, 100 << 10, 82, 550, 128, 2, 256},
    {"sm_89", "+ptx78", 1536, 100 << 10, 128, 400, 128, 2, 256},
    {"sm_90", "+ptx78", 2048, 228 << 10, 132, 1700, 128, 64, 1280},
}};

llvm::Expected<Arch> Arch::find(llvm::StringRef name) {
  for (const Arch &arch : archs)
    if (name.empty() || arch.name == name)
      return arch;
  auto names = llvm::map_range(archs, [](const Arch &arch) { return llvm::StringRef(arch.name); });
  return makeProblem(ProblemKind::BadInput, "there is no GPU architecture '" + name +
                                                "'; '--arch' takes " + llvm::join(names, ", ") +
                                                ", whose PTX newer GPUs run too");
}

} // namespace lockstep::cuda
