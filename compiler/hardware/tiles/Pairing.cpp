#include "compiler/hardware/tiles/Pairing.h"

#include "compiler/hardware/BoardRecord.h"
#include "compiler/hardware/Operators.h"
#include "compiler/hardware/tiles/Nest.h"
#include "semantics/ir/Tensor.h"

using namespace mlir;

namespace lockstep::hardware {

/// Eight bits by four, with one more for a factor that has no sign.
static constexpr unsigned widestProduct = 13;

std::optional<Pairing> Pairing::of(linalg::GenericOp generic) {
  auto products = generic.getBody()->getOps<arith::MulIOp>();
  if (!llvm::hasSingleElement(products) || generic->hasAttr(instructionAttribute))
    return std::nullopt;
  Pairing pairing{*products.begin()};
  SmallVector<AffineMap> maps = generic.getIndexingMapsArray();
  ValueRanges ranges;
  unsigned wider = 0;
  for (auto [factor, map] : llvm::zip(pairing.product->getOperands(), pairing.maps)) {
    Operation *widening = factor.getDefiningOp();
    auto element = isa_and_present<arith::ExtSIOp, arith::ExtUIOp>(widening)
                       ? dyn_cast<BlockArgument>(widening->getOperand(0))
                       : nullptr;
    if (!element || element.getOwner() != generic.getBody() ||
        element.getArgNumber() >= generic.getInputs().size() || element.getType().isInteger(1))
      return std::nullopt;
    map = maps[element.getArgNumber()];
    pairing.productBits += ranges.bits(factor);
    wider = std::max(wider, ranges.bits(factor));
  }
  auto [wide, narrow] = recordedDspInputBits(generic);
  if (pairing.productBits > widestProduct || std::cmp_greater(wider, narrow) ||
      std::cmp_greater_equal(pairing.productBits + wider, wide) ||
      2 * pairing.productBits + 1 >= elementBits(pairing.product.getType()))
    return std::nullopt;
  return pairing;
}

std::optional<std::pair<unsigned, unsigned>> Pairing::within(ArrayRef<int64_t> tile) const {
  // Each pair takes an adder to pack, so the operand with fewer elements goes first.
  auto elementsOf = [&](AffineMap map) { return computeProduct(Nest::tileOf(map, tile)); };
  unsigned smaller = elementsOf(maps[1]) < elementsOf(maps[0]) ? 1 : 0;
  for (unsigned packed : {smaller, 1 - smaller})
    for (auto [loop, size] : llvm::enumerate(tile))
      if (size % 2 == 0 && maps[packed].isFunctionOfDim(loop) &&
          !maps[1 - packed].isFunctionOfDim(loop))
        return std::pair(packed, loop);
  return std::nullopt;
}

} // namespace lockstep::hardware
