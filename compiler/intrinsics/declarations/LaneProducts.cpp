#include "compiler/intrinsics/declarations/LaneProducts.h"

#include "compiler/Passes.h"
#include "compiler/intrinsics/calls/StandIn.h"
#include "compiler/intrinsics/declarations/Library.h"
#include "compiler/intrinsics/matching/Search.h"

using namespace mlir;
using llvm::formatv;

namespace lockstep::intrinsics {

// clang-format off
static constexpr std::array<LaneProducts, 6> kinds = {{
    {"vnni512_lanes", "x86", "avx512vnni", 16, 8, {"x86.avx512.vpdpbusd.512", "x86.avx512.vpdpbusd.512"}, true},
    {"pmaddwd512_lanes", "x86", "avx512bw", 16, 16, {"", "x86.avx512.pmaddw.d.512"}, false},
    {"vnni256_lanes", "x86", "avxvnni", 8, 8, {"x86.avx512.vpdpbusd.256", "x86.avx512.vpdpbusd.256"}, true},
    {"pmaddwd256_lanes", "x86", "avx2", 8, 16, {"", "x86.avx2.pmadd.wd"}, false},
    {"pmaddwd128_lanes", "x86", "sse2", 4, 16, {"", "x86.sse2.pmadd.wd"}, false},
    {"dotprod_lanes", "aarch64", "dotprod", 4, 8, {"aarch64.neon.udot.v4i32.v16i8", "aarch64.neon.sdot.v4i32.v16i8"}, false},
}};
// clang-format on

ArrayRef<LaneProducts> allLaneProducts() { return kinds; }

const LaneProducts *findLaneProducts(StringRef family) {
  const LaneProducts *found =
      llvm::find_if(kinds, [&](const LaneProducts &kind) { return kind.family == family; });
  return found == kinds.end() ? nullptr : found;
}

static std::string nameOf(const LaneProducts &kind, bool hasSignedWeights) {
  return formatv("{0}.{1}{3}{2}{3}", kind.family,
                 kind.takesSignedValues(hasSignedWeights) ? 's' : 'u', hasSignedWeights ? 's' : 'u',
                 kind.factorBits);
}

static constexpr const char *declarationText =
    R"(func.func @{0}(%a: tensor<{1}x{2}xi{3}>, %b: tensor<{1}x{2}xi{3}>, %c: tensor<{1}xi32>) -> tensor<{1}xi32>
    attributes {{lockstep.intrinsic = @{0}.call, lockstep.targets = ["{4}"], lockstep.features = ["{5}"]} {{
  %r = linalg.generic {{
      indexing_maps = [affine_map<(n, k) -> (n, k)>, affine_map<(n, k) -> (n, k)>, affine_map<(n, k) -> (n)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%a, %b : tensor<{1}x{2}xi{3}>, tensor<{1}x{2}xi{3}>) outs(%c : tensor<{1}xi32>) {{
  ^bb0(%x: i{3}, %y: i{3}, %sum: i32):
    %wide_x = arith.ext{6}i %x : i{3} to i32
    %wide_y = arith.ext{7}i %y : i{3} to i32
    %product = arith.muli %wide_x, %wide_y : i32
    %next = arith.addi %sum, %product : i32
    linalg.yield %next : i32
  } -> tensor<{1}xi32>
  return %r : tensor<{1}xi32>
}
func.func private @{0}.call(%a: {8}, %b: {8}, %c: vector<{1}xi32>) -> vector<{1}xi32> {{
  {9}
  return %r : vector<{1}xi32>
}
)";

std::string LaneProducts::text() const {
  std::string factors = formatv("vector<{0}xi{1}>", lanes * termsPerLane(), factorBits);
  std::string words = formatv("vector<{0}xi32>", lanes);
  std::string all;
  for (bool hasSignedWeights : {true, false}) {
    StringRef instruction = instructions[hasSignedWeights];
    if (instruction.empty())
      continue;
    // AArch64 can take its last factor from one lane.
    std::string call =
        factorBits > 8
            ? formatv("%p = llvm.call_intrinsic \"llvm.{0}\"(%a, %b) : ({1}, {1}) -> {2}\n"
                      "  %r = arith.addi %c, %p : {2}",
                      instruction, factors, words)
                  .str()
            : formatv("%r = llvm.call_intrinsic \"llvm.{0}\"(%c, {3}) : ({2}, {1}, {1}) -> {2}",
                      instruction, factors, words,
                      mixesSigns && hasSignedWeights ? "%a, %b" : "%b, %a")
                  .str();
    all += formatv(declarationText, nameOf(*this, hasSignedWeights), lanes, termsPerLane(),
                   factorBits, target, feature, takesSignedValues(hasSignedWeights) ? 's' : 'u',
                   hasSignedWeights ? 's' : 'u', factors, call);
  }
  return all;
}

/// The meaning on vectors, which is interpreted many times quicker than on tensors.
static void writeOnVectors(func::FuncOp standIn, const LaneProducts &kind, bool hasSignedWeights) {
  standIn.eraseBody();
  auto builder = ImplicitLocOpBuilder::atBlockEnd(standIn.getLoc(), standIn.addEntryBlock());
  int64_t terms = kind.termsPerLane();
  auto wide = VectorType::get(kind.lanes * terms, builder.getI32Type());
  auto widen = [&](unsigned argument, bool isSigned) -> Value {
    if (isSigned)
      return arith::ExtSIOp::create(builder, wide, standIn.getArgument(argument));
    return arith::ExtUIOp::create(builder, wide, standIn.getArgument(argument));
  };
  Value values = widen(0, kind.takesSignedValues(hasSignedWeights));
  Value products = arith::MulIOp::create(builder, values, widen(1, hasSignedWeights));
  Value sums = standIn.getArgument(2);
  for (int64_t term : llvm::seq(terms)) {
    auto picks = llvm::map_to_vector(llvm::seq(kind.lanes),
                                     [&](int64_t lane) { return lane * terms + term; });
    sums = arith::AddIOp::create(builder, sums,
                                 vector::ShuffleOp::create(builder, products, products, picks));
  }
  func::ReturnOp::create(builder, sums);
}

std::pair<func::FuncOp, Use> useLaneProducts(ModuleOp module, const LaneProducts &kind,
                                             bool hasSignedWeights, Operation *op) {
  hasSignedWeights |= kind.factorBits > 8;
  Library library = llvm::cantFail(Library::load(module.getContext(), {}, kind.family.str()));
  const Declaration &declaration = *library.find(nameOf(kind, hasSignedWeights));
  func::FuncOp standIn = standInFor(module, declaration);
  writeOnVectors(standIn, kind, hasSignedWeights);
  return {standIn, useOf(declaration, op, 0, "")};
}

} // namespace lockstep::intrinsics
