#include "compiler/cpu/kernels/ConstantTable.h"

#include "compiler/intrinsics/calls/Place.h"
#include "semantics/ir/Weights.h"

#include "mlir/IR/Matchers.h"

#include <cstring>

using namespace mlir;

namespace lockstep::cpu {

/// No sum of real offsets makes up for it, and no sum of these overflows.
static constexpr int64_t inPadding = -(int64_t{1} << 52);

static ArrayRef<char> bytesOf(Attribute constant) {
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(constant))
    return dataOf(resource);
  auto dense = dyn_cast<DenseIntOrFPElementsAttr>(constant);
  return dense && !dense.isSplat() ? dense.getRawData() : ArrayRef<char>();
}

static std::optional<unsigned> soleDimensionOf(AffineExpr expression) {
  llvm::SmallSetVector<unsigned, 2> found;
  expression.walk([&](AffineExpr part) {
    if (auto dimension = dyn_cast<AffineDimExpr>(part))
      found.insert(dimension.getPosition());
  });
  return found.size() == 1 ? std::optional(found.front()) : std::nullopt;
}

/// Of an expression of one dimension.
static int64_t valueAt(AffineExpr expression, int64_t index) {
  auto binary = dyn_cast<AffineBinaryOpExpr>(expression);
  if (!binary)
    return isa<AffineDimExpr>(expression) ? index : cast<AffineConstantExpr>(expression).getValue();
  int64_t left = valueAt(binary.getLHS(), index);
  int64_t right = valueAt(binary.getRHS(), index);
  switch (expression.getKind()) {
  case AffineExprKind::Add:
    return left + right;
  case AffineExprKind::Mul:
    return left * right;
  case AffineExprKind::Mod:
    return llvm::mod(left, right);
  case AffineExprKind::FloorDiv:
    return llvm::divideFloorSigned(left, right);
  default:
    return llvm::divideCeilSigned(left, right);
  }
}

std::optional<ConstantTable> ConstantTable::of(const Access &access, const Ranges &loops) {
  ConstantTable table;
  if (!access.isInMemory() || !intrinsics::isWholeBytes(access.element) ||
      !matchPattern(access.source, m_Constant(&table.constant)) ||
      (!access.guards.empty() &&
       access.filler != Builder(loops.context).getZeroAttr(access.element)))
    return std::nullopt;
  table.data = bytesOf(table.constant);
  table.bytes = elementBytes(access.element);
  if (table.size() != cast<ShapedType>(access.source.getType()).getNumElements())
    return std::nullopt;

  table.extents = loops.extents;
  table.moves.assign(loops.extents.size(), getAffineConstantExpr(0, loops.context));
  table.guards.resize(loops.extents.size());
  Terms terms = loops.termsOf(access.offset);
  table.base = terms.constant;
  for (auto [atom, multiple] : terms.multiples) {
    std::optional<unsigned> dimension = soleDimensionOf(atom);
    if (!dimension)
      return std::nullopt;
    table.moves[*dimension] = table.moves[*dimension] + atom * multiple;
  }
  for (AffineExpr guard : access.guards) {
    std::optional<unsigned> dimension = soleDimensionOf(guard);
    if (!dimension)
      return std::nullopt;
    table.guards[*dimension].push_back(guard);
  }
  return table;
}

Value ConstantTable::widenedToBytes(Value narrow, bool isSigned) {
  ConstantTable table;
  auto type = dyn_cast<RankedTensorType>(narrow.getType());
  unsigned bits =
      type && type.getElementType().isSignlessInteger() ? type.getElementTypeBitWidth() : 0;
  if (bits < 2 || bits > 7 || !matchPattern(narrow, m_Constant(&table.constant)) ||
      std::ssize(bytesOf(table.constant)) != type.getNumElements())
    return nullptr;
  OpBuilder builder(narrow.getDefiningOp());
  Tensor wide(type.clone(builder.getI8Type()));
  for (auto [to, from] : llvm::zip(wide.mutableBytes(), bytesOf(table.constant)))
    to = isSigned ? llvm::SignExtend32(static_cast<uint8_t>(from), bits)
                  : from & llvm::maskTrailingOnes<uint8_t>(bits);
  return table.createLike(builder, narrow.getLoc(), "bytes", std::move(wide));
}

ConstantTable::Offsets ConstantTable::offsetsOf(ArrayRef<unsigned> dimensions) const {
  Offsets sums{0};
  for (unsigned dimension : dimensions) {
    auto own = llvm::map_to_vector(llvm::seq(extents[dimension]), [&](int64_t index) {
      bool isPadding = llvm::any_of(guards[dimension],
                                    [&](AffineExpr guard) { return valueAt(guard, index) < 0; });
      return isPadding ? inPadding : valueAt(moves[dimension], index);
    });
    Offsets longer;
    longer.reserve(sums.size() * own.size());
    for (int64_t sum : sums)
      for (int64_t move : own)
        longer.push_back(sum + move);
    sums = std::move(longer);
  }
  return sums;
}

const char *ConstantTable::at(int64_t offset) const {
  static constexpr std::array<char, 16> zeros{};
  offset += base;
  return offset < 0 || offset * bytes >= std::ssize(data) ? zeros.data() : &data[offset * bytes];
}

int64_t ConstantTable::integerAt(int64_t offset, bool isSigned) const {
  uint64_t bits = 0;
  std::memcpy(&bits, at(offset), std::min<size_t>(bytes, sizeof bits));
  return isSigned ? llvm::SignExtend64(bits, 8 * bytes) : static_cast<int64_t>(bits);
}

double ConstantTable::floatAt(int64_t offset) const {
  int64_t bits = integerAt(offset, /*isSigned=*/false);
  return bytes == sizeof(float) ? llvm::bit_cast<float>(static_cast<uint32_t>(bits))
                                : llvm::bit_cast<double>(bits);
}

Value ConstantTable::createLike(OpBuilder &builder, Location location, StringRef role,
                                Tensor value) const {
  if (isWeight(constant)) {
    StringRef name = cast<DenseResourceElementsAttr>(constant).getRawHandle().getKey();
    return arith::ConstantOp::create(builder, location,
                                     createWeight((name + "." + role).str(), std::move(value)));
  }
  StringRef raw = llvm::toStringRef(value.bytes());
  return arith::ConstantOp::create(
      builder, location,
      DenseElementsAttr::getFromRawBuffer(value.type(), {raw.data(), raw.size()}));
}

} // namespace lockstep::cpu
