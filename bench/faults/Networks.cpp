#include "bench/faults/Networks.h"

#include <random>

namespace lockstep::bench {

/// Both kinds of block make `%x$M` from `%x$L`.
static constexpr const char *floatBlock = R"(
  %dense$L = linalg.matmul ins(%x$L, %w$L : !rows, !weights) outs(%zeros : !sums) -> !sums
  %squares$L = linalg.generic {indexing_maps = [#both, #row], iterator_types = ["parallel", "reduction"]}
      ins(%dense$L : !sums) outs(%rowZeros : !norms) {
  ^bb0(%v: $S, %sum: $S):
    %square = arith.mulf %v, %v : $S
    %next = arith.addf %sum, %square : $S
    linalg.yield %next : $S
  } -> !norms
  %x$M = linalg.generic {indexing_maps = [#both, #row, #both, #both], iterator_types = ["parallel", "parallel"]}
      ins(%dense$L, %squares$L, %x$L : !sums, !norms, !rows) outs(%empty : !rows) {
  ^bb0(%v: $S, %sum: $S, %skip: $T, %out: $T):
    %count = arith.constant $N.0 : $S
    %least = arith.constant 0.001 : $S
    %kept = arith.constant 0.75 : $T
    %mean = arith.divf %sum, %count : $S
    %safe = arith.addf %mean, %least : $S
    %scale = math.rsqrt %safe : $S
    %normal = arith.mulf %v, %scale : $S
    %smooth = $ACTIVATION : $S$STEPS
    $NARROW
    %faded = arith.mulf %skip, %kept : $T
    %y = arith.addf %faded, $NARROWED : $T
    linalg.yield %y : $T
  } -> !rows
)";

/// Rounds an activation to a grid, so that a change in its last bit can move it by a whole step.
static constexpr const char *steps = R"(
    %grid = arith.constant 32.0 : $S
    %fine = arith.mulf %smooth, %grid : $S
    %whole = math.roundeven %fine : $S
    %stepped = arith.divf %whole, %grid : $S)";

static constexpr const char *integerBlock = R"(
  %dense$L = linalg.matmul ins(%x$L, %w$L : !rows, !weights) outs(%zeros : !sums) -> !sums
  %x$M = linalg.generic {indexing_maps = [#both, #both, #both], iterator_types = ["parallel", "parallel"]}
      ins(%dense$L, %x$L : !sums, !rows) outs(%empty : !rows) {
  ^bb0(%v: i32, %skip: i8, %out: i8):
    %half = arith.constant 512 : i32
    %shift = arith.constant 10 : i32
    %low = arith.constant -128 : i32
    %high = arith.constant 127 : i32
    %rounded = arith.addi %v, %half : i32
    %scaled = arith.shrsi %rounded, %shift : i32
    %wide = arith.extsi %skip : i8 to i32
    %sum = arith.addi %scaled, %wide : i32
    %above = arith.maxsi %sum, %low : i32
    %within = arith.minsi %above, %high : i32
    %y = arith.trunci %within : i32 to i8
    linalg.yield %y : i8
  } -> !rows
)";

static constexpr const char *frame = R"(#both = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
!rows = tensor<$Bx$Nx$T>
!weights = tensor<$Nx$Nx$T>
!sums = tensor<$Bx$Nx$S>
!norms = tensor<$Bx$S>
func.func @main(%x0: !rows$WEIGHTS) -> !rows {
  %zeros = arith.constant dense<$ZERO> : !sums
  %rowZeros = arith.constant dense<$ZERO> : !norms
  %empty = tensor.empty() : !rows$BLOCKS
  return %x$M : !rows
}
)";

static std::string fill(std::string text,
                        llvm::ArrayRef<std::pair<std::string, std::string>> values) {
  for (const auto &[name, value] : values)
    for (size_t at = text.find(name); at != std::string::npos; at = text.find(name, at))
      text.replace(at, name.size(), value);
  return text;
}

std::string deepNetwork(uint64_t seed, const std::string &kind) {
  constexpr std::array widths = {17, 31, 47, 67};
  constexpr std::array activations = {"math.tanh %normal", "math.erf %normal",
                                      "arith.maximumf %normal, %least"};
  std::mt19937_64 random(seed);
  bool hasSteps = kind == "stepped";
  std::string type = hasSteps ? "f32" : kind;
  bool isInteger = type == "i8";
  std::string sumType = type == "f64" ? "f64" : "f32";
  uint64_t depth = 8 + (random() % 17);
  std::string weights;
  std::string blocks;
  for (uint64_t layer = 0; layer < depth; ++layer) {
    weights += ", %w" + std::to_string(layer) + ": !weights";
    blocks += fill(isInteger ? integerBlock : floatBlock,
                   {{"$L", std::to_string(layer)},
                    {"$M", std::to_string(layer + 1)},
                    {"$ACTIVATION", activations.at(random() % activations.size())}});
  }
  return fill(frame,
              {{"$WEIGHTS", weights},
               {"$BLOCKS", blocks},
               {"$STEPS", hasSteps ? steps : ""},
               {"$NARROWED", type == sumType ? "%active" : "%narrow"},
               {"$NARROW", type == sumType ? "" : "%narrow = arith.truncf %active : $S to $T"},
               {"%active", hasSteps ? "%stepped" : "%smooth"},
               {"$ZERO", isInteger ? "0" : "0.0"},
               {"$M", std::to_string(depth)},
               {"$N", std::to_string(widths.at(random() % widths.size()))},
               {"$B", std::to_string(2 + (random() % 4))},
               {"$S", isInteger ? "i32" : sumType},
               {"$T", type}});
}

} // namespace lockstep::bench
