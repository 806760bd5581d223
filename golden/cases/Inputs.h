// Inputs made from a seed, the same on every machine.
#pragma once

#include "golden/Options.h"
#include "golden/cases/Probes.h"
#include "golden/cases/Roles.h"
#include "semantics/ir/Sizes.h"
#include "semantics/ir/Tensor.h"

namespace lockstep {

/// What `--shape` and `--range` ask for.
struct Steering {
  /// Both ends are included.
  struct Range {
    long double low = 0, high = 0;
  };

  std::vector<mlir::RankedTensorType> types; ///< Dynamic where no shape is asked for.
  std::vector<std::optional<Range>> ranges;

  static llvm::Expected<Steering> parse(llvm::ArrayRef<mlir::RankedTensorType> types,
                                        const CaseOptions &options);
};

class InputGenerator {
public:
  /// Candidates cycle through this many distributions, from the most searching to the mildest.
  static constexpr unsigned distributions = 7;

  /// `given` has a slot for each of `types`; its tensors stand in every set. With `program`, values
  /// and open extents suit what its entry does with each argument.
  static llvm::Expected<InputGenerator> create(llvm::ArrayRef<mlir::RankedTensorType> types,
                                               std::vector<std::optional<Tensor>> given,
                                               const CaseOptions &options,
                                               mlir::ModuleOp program = {});

  std::vector<Tensor> generate(unsigned candidate) const;
  /// Nothing if the probe has no point in `program`. Arguments that are given, steered or bound
  /// to a role keep ordinary values.
  std::optional<std::vector<Tensor>> generate(Probe probe, mlir::ModuleOp program) const;
  /// The name of a candidate's distribution.
  static llvm::StringRef describe(unsigned candidate);

private:
  /// The open dimensions of a program with run-time sizes vary from one candidate to the next.
  std::vector<mlir::RankedTensorType> typesOf(unsigned candidate) const;

  RunTimeSizes sizes;
  std::vector<std::optional<int64_t>> fixedSizes;
  Steering steering;
  std::vector<std::optional<Tensor>> given;
  std::vector<Role> roles;
  uint64_t seed = 0;
};

} // namespace lockstep
