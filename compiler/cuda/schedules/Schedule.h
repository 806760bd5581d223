// How threads share a group's work. docs/cuda.md gives the attribute.
#pragma once

#include "compiler/cuda/Arch.h"
#include "compiler/cuda/kernels/Contraction.h"

namespace lockstep::cuda {

struct Schedule {
  enum Kind : uint8_t { Threads, Reduction, Tiles, TensorCores };

  Kind kind = Threads;
  int64_t lanes = 1; ///< Of a thread: neighbouring results, or in a reduction neighbouring terms.
  int64_t group = 1; ///< In a reduction, the threads of one result.
  std::array<int64_t, 3> tile{}; ///< Of a block: rows, columns and terms.
  std::array<int64_t, 2> part{}; ///< Of a thread, or on tensor cores of a warp.

  /// Empty if the attribute is not one.
  static std::optional<Schedule> read(mlir::Attribute attribute);
  mlir::DictionaryAttr toAttribute(mlir::MLIRContext *context) const;
};

/// Where a block keeps one tile of a factor.
struct SharedLayout {
  bool hasTermsInside = false;
  int64_t pitch = 0; ///< Between lines, in elements. It is padded against bank conflicts.
  int64_t size = 0;
};

/// A group under a schedule.
struct Plan {
  const Group &group;
  const std::optional<Contraction> &contraction;
  Schedule schedule;

  /// Why the schedule does not suit the group or the GPU. Empty if it does, which all else needs.
  std::string obstacle() const;

  int64_t threads() const;
  int64_t blocks() const;
  int64_t tilesAlong(Contraction::Axis axis) const;
  SharedLayout layoutOf(const Contraction::Factor &factor) const;
  int64_t sharedBytes() const;
  /// An estimate, for one thread.
  int64_t registers() const;
};

} // namespace lockstep::cuda
