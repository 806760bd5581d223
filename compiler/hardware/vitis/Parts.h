// The generated files of a Vitis project.
#pragma once

#include "compiler/hardware/verilog/Datapath.h"
#include "compiler/hardware/vitis/Binary.h"

#include "llvm/ADT/StringExtras.h"

#include <variant>

namespace lockstep::hardware::vitis {

inline constexpr llvm::StringLiteral weightsFile = "weights.bin";

/// A function that runs on the host between two kernels.
struct HostCall {
  std::string folder;
  std::string function;
  std::vector<std::string> tensors; ///< Its inputs, and then its outputs.
  std::optional<ManifestBuffer> weights;
  int64_t workspaceBytes = 0;
};

/// A kernel's binary, or else a call on the host.
using ProgramStep = std::variant<const Binary *, HostCall>;

/// The linker's configuration: compute units, memory channels, streams, the die and the clock.
std::string connectivityFile(const Binary &binary, const Board &board);

/// What the stand-in for XRT needs besides: the arguments' order, and the bench's files.
std::string simulationFile(const Binary &binary, const Board &board);

/// The HLS kernel that feeds or drains a stream.
std::string moverSource(const Argument &stream);

/// The Verilog module that Vitis packages: the AXI top, with no master narrower than 32 bits.
std::string kernelWrapper(const Binary &binary);

/// That module's kernel.xml.
std::string kernelDescription(const Binary &binary);

/// The host's `main`.
std::string hostProgram(const Manifest &manifest, const Board &board,
                        llvm::ArrayRef<ProgramStep> steps);

/// A user's name with only such letters as mean nothing in a comment of C++, make or Tcl.
inline std::string plainText(llvm::StringRef name) {
  std::string plain = name.take_front(64).str();
  for (char &letter : plain)
    if (!llvm::isAlnum(letter) && !llvm::StringRef(" .-+").contains(letter))
      letter = '_';
  return plain;
}

} // namespace lockstep::hardware::vitis
