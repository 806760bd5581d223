#include "semantics/ir/Overwriting.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

namespace lockstep {

using llvm::StringRef;

/// Empty if there is nothing to lose.
static std::string startOf(StringRef file) {
  if (!llvm::sys::fs::is_regular_file(file))
    return "";
  auto start = llvm::MemoryBuffer::getFileSlice(file, /*MapSize=*/64, /*Offset=*/0);
  return start ? (*start)->getBuffer().ltrim().rtrim('\0').str() : "";
}

llvm::Error checkReplacesJson(StringRef file, StringRef flag, StringRef remedy) {
  std::string text = startOf(file);
  if (text.empty() || text.starts_with("[") || (text.starts_with("{") && !text.starts_with("{-#")))
    return llvm::Error::success();
  return makeProblem(ProblemKind::BadInput,
                     "this is no JSON, so '" + flag + "' will not overwrite it; " + remedy, file);
}

llvm::Error checkReplacesWaveform(StringRef file) {
  // An FST starts with its header's kind and length, or else with the kind of a packed file.
  constexpr auto fstHeader = llvm::StringLiteral::withInnerNUL("\0\0\0\0\0\0\0\x01\x49");
  constexpr auto packedFst = llvm::StringLiteral::withInnerNUL("\xfe\0\0");
  std::string text = startOf(file);
  if (StringRef start = text; start.empty() || start.starts_with("$") ||
                              start.starts_with(fstHeader) || start.starts_with(packedFst))
    return llvm::Error::success();
  return makeProblem(
      ProblemKind::BadInput,
      "this is no waveform, so '--waveform' will not overwrite it; name another file", file);
}

} // namespace lockstep
