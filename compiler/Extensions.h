// What users add to the LLVM stages of a target. docs/llvm.md describes the stages.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <functional>
#include <string>
#include <vector>

namespace llvm {
class IRBuilderBase;
class Value;
} // namespace llvm

namespace lockstep {

/// Sees what a stage made, and may change it.
struct Hook {
  std::string stage; ///< `source`, `llvm`, `optimized`, `assembly` or `object`.
  std::function<llvm::Error(std::string &output)> run;
};

/// Makes the body of a function that the program or an intrinsic only declares. One of `build` and
/// `write` is set.
struct CallBuilder {
  std::string function;
  /// Emits at the builder's place, and gives the result, or null if the function has none.
  std::function<llvm::Value *(llvm::IRBuilderBase &, llvm::ArrayRef<llvm::Value *> arguments)>
      build;
  /// From a module that declares the function to one that defines it, both as text.
  std::function<llvm::Expected<std::string>(llvm::StringRef declaration)> write;
};

struct Extensions {
  std::vector<std::string> links; ///< `.ll` and `.bc` files.
  std::vector<Hook> hooks;        ///< Those of one stage run in this order.
  std::vector<CallBuilder> callBuilders;
  std::vector<std::string> flags; ///< Those that gave the hooks and the builders, if any did.

  bool empty() const { return links.empty() && hooks.empty() && callBuilders.empty(); }
};

} // namespace lockstep
