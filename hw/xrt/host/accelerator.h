// The board, through XRT.
#pragma once

#include "tensor.h"

#include <optional>

namespace lockstep {

/// A kernel's pointer argument.
struct Argument {
  int position;
  Tensor *tensor;
  bool isWritten;
};

inline Argument reads(int position, Tensor &tensor) { return {position, &tensor, false}; }
inline Argument writes(int position, Tensor &tensor) { return {position, &tensor, true}; }

struct Call {
  std::string kernel;
  std::vector<Argument> arguments;
};

class Accelerator {
public:
  /// `files` is the folder of the device binaries. `timeoutMs` replaces each binary's own.
  Accelerator(unsigned index, std::string files, std::optional<unsigned> timeoutMs);

  /// The path of a file that came with the program.
  std::string file(const std::string &name) const { return files + "/" + name; }

  /// Loads a device binary, uploads what the calls read, runs them side by side, and downloads what
  /// they wrote. Nothing stays on the board, since the next binary may clear its memory.
  void run(const std::string &binary, unsigned ownTimeoutMs, const std::vector<Call> &calls);

private:
  unsigned index;
  std::string files;
  std::optional<unsigned> timeoutMs;
};

} // namespace lockstep
