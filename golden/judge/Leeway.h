// How a result may differ from the one that it is compared with.
#pragma once

#include "golden/Form.h"

namespace lockstep {

struct Leeway {
  enum Kind : uint8_t {
    None,     ///< Not at all, NaN payloads aside.
    Rounding, ///< By what rounding in the source can explain.
    Stored,   ///< Likewise, but it is the expected tensor, read from a file, that is in doubt.
  };

  Kind kind = None;
  /// The most error that a pass so far has stated for its math functions.
  double ulps = 0;
  /// Whether a pass has declared that a large value's rounding reaches results that it had no part
  /// in.
  bool spreads = false;
  bool flushes = false; ///< Whether any op may take or give zero in place of a subnormal.
  /// The programs that gave the two results, where they can be interpreted. They sharpen the test.
  std::optional<Form> before, after;

  Leeway(Kind kind = None) : kind(kind) {}
};

} // namespace lockstep
