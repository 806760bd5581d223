#include "golden/locate/Locate.h"

namespace lockstep {

void locateDifference(const Form &before, const Form &after, llvm::ArrayRef<Tensor> inputs,
                      const InterpreterOptions &options, Outcome &outcome) {}

} // namespace lockstep
