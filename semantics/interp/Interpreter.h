// The reference: what a program computes, at any level.
#pragma once

#include "semantics/interp/KernelCounts.h"
#include "semantics/ir/Deadline.h"
#include "semantics/ir/Signature.h"
#include "semantics/ir/Tensor.h"

#include "llvm/ADT/StringMap.h"

#include <functional>
#include <optional>
#include <vector>

namespace lockstep {

/// An op whose result was, at least once, not the number that it should have been.
struct Overflow {
  std::string location, op;
  int64_t count = 0;   ///< The results that overflowed.
  int64_t total = 0;   ///< All the defined results that the op computed.
  std::string example; ///< Such as "300 became 44".
};

/// Gets row-major copies of a call's operands, with zeros for undefined elements.
using HostFunction = std::function<llvm::Expected<std::vector<Tensor>>(llvm::ArrayRef<Tensor>)>;

struct InterpreterOptions {
  std::string entry; ///< As `findEntry` takes it.
  uint64_t seed = 0; ///< Orders concurrent tasks.
  Deadline deadline;
  std::optional<int64_t> maxSteps;  ///< Scalar ops.
  std::optional<int64_t> maxMemory; ///< Bytes of live data; 8 GiB if absent.
  /// The entry's type before it became an `llvm.func`. Ignored for other entries.
  std::optional<mlir::FunctionType> signature;
  /// Stand in for the functions of these names that have no body. A run that ends in an undefined
  /// value may be repeated to find its origin, and then calls them again.
  llvm::StringMap<HostFunction> hostFunctions;
  /// If set, receives the ops that overflowed, in source order, even if the run fails.
  std::vector<Overflow> *overflows = nullptr;
  /// If set, receives the number of steps that the run took, even if it fails.
  int64_t *steps = nullptr;
  /// If set, receives each GPU kernel's counts, in the order of their first launches.
  std::vector<KernelCounts> *gpuCounts = nullptr;
  /// Enough for those counts, and leaves the other blocks' results undefined.
  bool runsFirstBlocksOnly = false;
};

/// Runs the entry on `inputs` and gives the outputs of its `Signature`. The module is not changed.
llvm::Expected<std::vector<Tensor>> interpret(mlir::ModuleOp module, llvm::ArrayRef<Tensor> inputs,
                                              const InterpreterOptions &options);

/// Whether the interpreter has a meaning for ops of this name.
bool isInterpreted(mlir::OperationName name);

} // namespace lockstep
