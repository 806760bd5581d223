#include "compiler/intrinsics/declarations/BuiltIns.h"

#include "compiler/intrinsics/declarations/LaneProducts.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <array>

using llvm::formatv;
using llvm::StringRef;

namespace lockstep::intrinsics {

namespace {

/// Instructions that add products of bytes to 32-bit lanes. A declaration is a block of them, so
/// that its accumulators stay in registers and its loads are shared.
struct Family {
  llvm::StringLiteral name, target, feature;
  int lanes;         ///< Of a register.
  int rows, columns; ///< Of the block, in registers.
  bool isMatrix;     ///< 2x8 by 8x2 bytes, instead of four bytes for each lane.
  /// The LLVM intrinsic, by whether its first and its second factor are signed. Empty if it has
  /// none.
  std::array<std::array<llvm::StringLiteral, 2>, 2> instructions;
};

constexpr std::array<Family, 4> families = {{
    {"vnni512",
     "x86",
     "avx512vnni",
     16,
     8,
     1,
     false,
     {{{"", "x86.avx512.vpdpbusd.512"}, {"", ""}}}},
    {"vnni256", "x86", "avxvnni", 8, 4, 2, false, {{{"", "x86.avx512.vpdpbusd.256"}, {"", ""}}}},
    {"dotprod",
     "aarch64",
     "dotprod",
     4,
     4,
     2,
     false,
     {{{"aarch64.neon.udot.v4i32.v16i8", ""}, {"", "aarch64.neon.sdot.v4i32.v16i8"}}}},
    {"i8mm",
     "aarch64",
     "i8mm",
     4,
     2,
     4,
     true,
     {{{"aarch64.neon.ummla.v4i32.v16i8", "aarch64.neon.usmmla.v4i32.v16i8"},
       {"", "aarch64.neon.smmla.v4i32.v16i8"}}}},
}};

/// Writes one declaration.
class Writer {
public:
  Writer(const Family &family, bool signedRows, bool signedColumns, llvm::raw_ostream &os)
      : family(family), signedRows(signedRows), signedColumns(signedColumns), os(os),
        name(formatv("{0}.{1}8{2}8", family.name, signedRows ? 's' : 'u',
                     signedColumns ? 's' : 'u')),
        bytes(formatv("vector<{0}xi8>", 4 * family.lanes)),
        words(formatv("vector<{0}xi32>", family.lanes)) {}

  void writeMeaning() const {
    int width = family.columns * family.lanes;
    std::string a =
        formatv(family.isMatrix ? "tensor<{0}x2x8xi8>" : "tensor<{0}x4xi8>", family.rows);
    std::string b = family.isMatrix ? formatv("tensor<{0}x2x8xi8>", family.columns).str()
                                    : formatv("tensor<{0}x4xi8>", width).str();
    std::string c = family.isMatrix
                        ? formatv("tensor<{0}x{1}x2x2xi32>", family.rows, family.columns).str()
                        : formatv("tensor<{0}x{1}xi32>", family.rows, width).str();
    auto map = [&](StringRef matrix, StringRef dot) {
      return family.isMatrix ? "affine_map<(m, n, i, j, k) -> (" + matrix.str() + ")>"
                             : "affine_map<(m, n, k) -> (" + dot.str() + ")>";
    };
    os << formatv(R"(func.func @{0}(%a: {1}, %b: {2}, %c: {3}) -> {3}
    attributes {{lockstep.intrinsic = @{0}.block, lockstep.targets = ["{4}"], lockstep.features = ["{5}"]} {{
  %r = linalg.generic {{
      indexing_maps = [{6}, {7}, {8}],
      iterator_types = [{9}"parallel", "parallel", "reduction"]}
      ins(%a, %b : {1}, {2}) outs(%c : {3}) {{
  ^bb0(%x: i8, %y: i8, %sum: i32):
    %wide_x = arith.ext{10}i %x : i8 to i32
    %wide_y = arith.ext{11}i %y : i8 to i32
    %product = arith.muli %wide_x, %wide_y : i32
    %next = arith.addi %sum, %product : i32
    linalg.yield %next : i32
  } -> {3}
  return %r : {3}
}
)",
                  name, a, b, c, family.target, family.feature, map("m, i, k", "m, k"),
                  map("n, j, k", "n, k"), map("m, n, i, j", "m, n"),
                  family.isMatrix ? R"("parallel", "parallel", )" : "", signedRows ? 's' : 'u',
                  signedColumns ? 's' : 'u');
  }

  void writeImplementation() const {
    int rowBytes = family.isMatrix ? 16 : 4;
    std::string a = formatv("vector<{0}xi8>", family.rows * rowBytes);
    std::string b = formatv("vector<{0}x{1}xi8>", family.columns, 4 * family.lanes);
    std::string c = formatv("vector<{0}x{1}xi32>", family.rows * family.columns, family.lanes);
    // Flipping the top bit of a row changes its signedness, and adds a term that is taken off
    // again.
    bool flips = !hasInstruction(signedRows);
    os << formatv("func.func private @{0}.block(%a: {1}, %b: {2}, %c0: {3}) -> {3} {{\n", name, a,
                  b, c);
    if (flips)
      os << formatv(
          "  %top = arith.constant dense<-128> : {0}\n  %zero = arith.constant dense<0> : {1}\n",
          bytes, words);
    for (int column = 0; column < family.columns; ++column) {
      os << formatv("  %b{0} = vector.extract %b[{0}] : {1} from {2}\n", column, bytes, b);
      if (flips)
        writeCall(formatv("%excess{0}", column), "%zero", "%top", !signedRows, column);
    }
    for (int row = 0, block = 0; row < family.rows; ++row) {
      llvm::SmallVector<std::string> picks;
      for (int lane = 0; lane < 4 * family.lanes; ++lane)
        picks.push_back(std::to_string(row * rowBytes + lane % rowBytes));
      os << formatv("  %a{0} = vector.shuffle %a, %a [{1}] : {2}, {2}\n", row,
                    llvm::join(picks, ", "), a);
      if (flips)
        os << formatv("  %flipped{0} = arith.xori %a{0}, %top : {1}\n", row, bytes);
      for (int column = 0; column < family.columns; ++column, ++block) {
        os << formatv("  %old{0} = vector.extract %c0[{0}] : {1} from {2}\n", block, words, c);
        if (flips)
          os << formatv("  %less{0} = arith.subi %old{0}, %excess{1} : {2}\n", block, column,
                        words);
        writeCall(formatv("%new{0}", block), formatv(flips ? "%less{0}" : "%old{0}", block),
                  formatv(flips ? "%flipped{0}" : "%a{0}", row), signedRows != flips, column);
        os << formatv("  %c{0} = vector.insert %new{1}, %c{1}[{1}] : {2} into {3}\n", block + 1,
                      block, words, c);
      }
    }
    os << formatv("  return %c{0} : {1}\n}\n", family.rows * family.columns, c);
  }

private:
  /// The factors of a matrix instruction cannot change places.
  bool hasInstruction(bool isSigned) const {
    return !family.instructions[isSigned][signedColumns].empty() ||
           (!family.isMatrix && !family.instructions[signedColumns][isSigned].empty());
  }

  void writeCall(const std::string &result, const std::string &sums, std::string first,
                 bool isSigned, int column) const {
    std::string second = formatv("%b{0}", column);
    StringRef instruction = family.instructions[isSigned][signedColumns];
    if (instruction.empty()) {
      instruction = family.instructions[signedColumns][isSigned];
      std::swap(first, second);
    }
    os << formatv(
        "  {0} = llvm.call_intrinsic \"llvm.{1}\"({2}, {3}, {4}) : ({5}, {6}, {6}) -> {5}\n",
        result, instruction, sums, first, second, words, bytes);
  }

  const Family &family;
  bool signedRows, signedColumns;
  llvm::raw_ostream &os;
  std::string name, bytes, words;
};

} // namespace

/// A warp does these together, so the CUDA pipeline is their implementation.
static void writeTensorCores(llvm::raw_ostream &os) {
  struct Form {
    StringRef factor, sum;
  };
  for (auto [factor, sum] :
       {Form{"f16", "f32"}, {"f16", "f16"}, {"bf16", "f32"}, {"bf16", "bf16"}, {"i8", "i32"}})
    os << formatv(
        R"(func.func @mma.{0}.{1}(%a: tensor<16x{2}x{0}>, %b: tensor<{2}x8x{0}>, %c: tensor<16x8x{1}>) -> tensor<16x8x{1}>
    attributes {{lockstep.intrinsic, lockstep.targets = ["cuda"]{3}} {{
  %r = linalg.matmul ins(%a, %b : tensor<16x{2}x{0}>, tensor<{2}x8x{0}>) outs(%c : tensor<16x8x{1}>) -> tensor<16x8x{1}>
  return %r : tensor<16x8x{1}>
}
)",
        factor, sum, factor == "i8" ? 32 : 16, factor == "i8" ? "" : ", lockstep.reorders");
}

std::vector<std::string> builtInFamilies(StringRef target,
                                         llvm::function_ref<bool(StringRef)> has) {
  std::vector<std::string> names;
  for (const Family &family : families)
    if (family.target == target && has(family.feature))
      names.push_back(family.name.str());
  for (const LaneProducts &kind : allLaneProducts())
    if (kind.target == target && has(kind.feature))
      names.push_back(kind.family.str());
  return names;
}

std::string familyOf(StringRef name) {
  auto [head, tail] = name.split('.');
  bool isKnown = llvm::is_contained({"s8s8", "s8u8", "u8s8", "u8u8"}, tail) &&
                 llvm::any_of(families, [&](const Family &family) { return family.name == head; });
  return isKnown || head == "mma" || findLaneProducts(head) ? head.str() : "";
}

std::string builtInText(StringRef family) {
  if (const LaneProducts *kind = findLaneProducts(family))
    return kind->text();
  std::string text;
  llvm::raw_string_ostream os(text);
  if (family == "mma")
    writeTensorCores(os);
  for (const Family &each : families) {
    if (each.name != family)
      continue;
    for (bool signedRows : {true, false}) {
      for (bool signedColumns : {true, false}) {
        Writer writer(each, signedRows, signedColumns, os);
        writer.writeMeaning();
        writer.writeImplementation();
      }
    }
  }
  return text;
}

} // namespace lockstep::intrinsics
