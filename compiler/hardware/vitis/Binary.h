// A device binary: one kernel, with a mover for each of its streams. Each kernel was planned to
// have the whole board, so no two share a binary.
#pragma once

#include "compiler/hardware/verilog/Design.h"
#include "semantics/ir/Board.h"
#include "semantics/ir/Manifest.h"

namespace lockstep::hardware::vitis {

/// The compute unit that is made of the kernel. It is short, as XRT has 63 letters for both names.
inline constexpr llvm::StringLiteral kernelUnit = "core";
/// A mover's arguments, in order.
inline constexpr llvm::StringLiteral moverPointer = "memory", moverStream = "beats";

/// One of the kernel's arguments.
struct Argument {
  std::string name;
  const Channel *port = nullptr;
  int64_t memoryChannel = 0;
  /// Of a stream: the kernel that copies between it and memory, since XRT has only buffers.
  std::string mover;

  std::string moverUnit() const { return mover + "_1"; }
  int64_t bytes() const;
};

struct Binary {
  /// One for each of the system's designs.
  static std::vector<Binary> plan(const System &system, const Board &board,
                                  const Manifest &manifest);

  std::string file() const { return kernel + ".xclbin"; }
  auto streams() const {
    return llvm::make_filter_range(arguments,
                                   [](const Argument &each) { return !each.mover.empty(); });
  }

  const Design *design = nullptr;
  size_t number = 0;
  std::string kernel;
  std::vector<Argument> arguments;
  int64_t timeoutMs = 0;
};

} // namespace lockstep::hardware::vitis
