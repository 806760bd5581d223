#include "semantics/ir/HardwareFiles.h"

namespace lockstep {

llvm::SmallVector<HardwareFile> hardwareFiles(llvm::StringRef folder) {
  static const HardwareFile all[] = {
#include "semantics/ir/HardwareFiles.inc"
  };
  llvm::SmallVector<HardwareFile> found;
  for (const HardwareFile &file : all)
    if (file.path.starts_with(folder.str() + "/"))
      found.push_back(file);
  return found;
}

} // namespace lockstep
