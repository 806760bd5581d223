#include "semantics/ir/HardwareFiles.h"

#include "llvm/ADT/StringExtras.h"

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

std::string asHexLines(llvm::ArrayRef<uint8_t> bytes) {
  std::string lines;
  lines.reserve(3 * bytes.size());
  for (uint8_t byte : bytes)
    lines += {llvm::hexdigit(byte >> 4), llvm::hexdigit(byte & 15), '\n'};
  return lines;
}

} // namespace lockstep
