// Inputs made from a seed, the same on every machine.
#pragma once

#include "golden/Options.h"
#include "semantics/ir/Tensor.h"

namespace lockstep {

class InputGenerator {
public:
  /// Candidates cycle through this many distributions, from the most searching to the mildest.
  static constexpr unsigned distributions = 6;

  /// `given` has a slot for each of `types`; its tensors stand in every set.
  static llvm::Expected<InputGenerator> create(llvm::ArrayRef<mlir::RankedTensorType> types,
                                               std::vector<std::optional<Tensor>> given,
                                               const CaseOptions &options);

  std::vector<Tensor> generate(unsigned candidate) const;
  /// The name of a candidate's distribution.
  static llvm::StringRef describe(unsigned candidate);

  /// Both ends are included.
  struct Range {
    long double low = 0, high = 0;
  };

private:
  std::vector<mlir::RankedTensorType> types;
  std::vector<std::optional<Tensor>> given;
  std::vector<std::optional<Range>> ranges;
  uint64_t seed = 0;
};

} // namespace lockstep
