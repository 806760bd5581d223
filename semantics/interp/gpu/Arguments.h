// The buffers of a launch, as the kernel sees them.
#pragma once

#include "semantics/interp/gpu/Launch.h"

namespace lockstep::interp {

/// Whether a store may go through the memref or pointer, by its uses in `kernel`.
bool mayBeWritten(mlir::Value memory, mlir::Region &kernel);

/// A buffer that lies in a larger one, as in a workspace, is lent to the kernel as a copy. So an
/// access that strays into its neighbour is out of bounds.
class LentBuffers {
public:
  struct Argument {
    View view;            ///< It has no buffer unless the argument is a memref.
    bool isWhole = false; ///< Whether its type has the plain layout.
    bool isWritten = false;
  };

  /// Changes the views.
  LentBuffers(Machine &machine, llvm::MutableArrayRef<Argument> arguments);
  LentBuffers(const LentBuffers &) = delete;
  LentBuffers &operator=(const LentBuffers &) = delete;
  ~LentBuffers();

private:
  struct Loan {
    BufferRef owner, copy;
    int64_t at = 0;
    bool isWritten = false;
  };

  Machine &machine;
  std::vector<Loan> loans;
};

} // namespace lockstep::interp
