// Amounts of the five things that an FPGA has.
#pragma once

#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/Support/JSON.h"

#include <array>

namespace lockstep {

struct Resources {
  int64_t dsp = 0;
  int64_t lut = 0;
  int64_t ff = 0;
  int64_t bram = 0; ///< Blocks of 36 Kb.
  int64_t uram = 0; ///< Blocks of 288 Kb.

  Resources &operator+=(const Resources &other);
  Resources operator*(int64_t count) const;
  bool fitsIn(const Resources &other) const;
  /// Makes each amount at least the other's.
  void raiseTo(const Resources &other);

  /// From integers under the keys of `resourceKinds`. What is absent, or null, is 0.
  static Resources of(mlir::DictionaryAttr amounts);
  mlir::DictionaryAttr toAttribute(mlir::MLIRContext *context) const;
  llvm::json::Object toJson() const;
};

struct ResourceKind {
  int64_t Resources::*amount;
  llvm::StringLiteral key;    ///< In board files, IR and JSON.
  llvm::StringLiteral plural; ///< In messages.
};

inline constexpr std::array<ResourceKind, 5> resourceKinds{{{&Resources::dsp, "dsp", "DSPs"},
                                                            {&Resources::lut, "lut", "LUTs"},
                                                            {&Resources::ff, "ff", "flip-flops"},
                                                            {&Resources::bram, "bram", "BRAMs"},
                                                            {&Resources::uram, "uram", "URAMs"}}};

inline Resources &Resources::operator+=(const Resources &other) {
  for (const ResourceKind &kind : resourceKinds)
    this->*kind.amount += other.*kind.amount;
  return *this;
}

inline Resources Resources::operator*(int64_t count) const {
  return {dsp * count, lut * count, ff * count, bram * count, uram * count};
}

inline bool Resources::fitsIn(const Resources &other) const {
  return dsp <= other.dsp && lut <= other.lut && ff <= other.ff && bram <= other.bram &&
         uram <= other.uram;
}

} // namespace lockstep
