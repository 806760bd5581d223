// The files of hw/, built into the library.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

namespace lockstep {

struct HardwareFile {
  llvm::StringRef path; ///< Relative to hw/.
  llvm::StringRef text;
};

/// The files directly or indirectly under `folder`, such as "boards", sorted by path.
llvm::SmallVector<HardwareFile> hardwareFiles(llvm::StringRef folder);

/// Memory as the test bench's models load and save it: a hexadecimal byte per line.
std::string asHexLines(llvm::ArrayRef<uint8_t> bytes);

} // namespace lockstep
