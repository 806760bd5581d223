// Contractions and plain sums, in integers that are wide enough for any input.
#include "compiler/quantize/Weights.h"
#include "compiler/quantize/static/Lowering.h"

using namespace mlir;

namespace lockstep::quantize {

static int64_t reachOf(const Grid &grid) {
  return std::max(grid.zeroPoint - grid.low, grid.high - grid.zeroPoint);
}

/// Adds the groups up, each times a whole number in place of its scale.
static WeightedSums mergeGroups(ImplicitLocOpBuilder &builder, const WeightedSums &groups) {
  constexpr int64_t heaviest = 1023;
  ArrayRef<int64_t> shape = shapeOf(groups.sums.value);
  unsigned last = shape.size() - 1;
  Field units = groups.scales.reduced(last, [](double a, double b) { return std::max(a, b); }) *
                (1.0 / heaviest);
  Field multipliers = codesOf(groups.scales, units, 0, heaviest);
  Operand table =
      buildField(builder, multipliers, shape.size(), builder.getI16Type(), "group_scales");
  AffineMap map = withoutGroups(builder.getContext(), shape.size());
  AffineMap back = inverseAndBroadcastProjectedPermutation(map);
  return {.sums = buildProducts(builder, {Operand::inPlace(groups.sums.value), table}, {0, 0},
                                shape.drop_back(), map, groups.sums.high * heaviest * shape[last]),
          .scales = units.through(back),
          .codeSums = (groups.codeSums * multipliers).reduced(last, std::plus<>()).through(back)};
}

static void defineSum(Lowering &lowering, const Reduction &reduction, const Linear &terms) {
  Value value = reduction.op->getResult(0);
  Linear sum = terms.plus(lowering.unclampedOf(reduction.output().tensor));
  if (const Linear::Term *term = sum.soleTerm(shapeOf(value)))
    lowering.result.probes.push_back({value, term->integers.value, term->factor, sum.offset});
  lowering.define(value, sum);
}

llvm::Error lowerContraction(Lowering &lowering, const Contraction &contraction) {
  ImplicitLocOpBuilder &builder = lowering.builder;
  const Scheme &scheme = lowering.scheme;
  bool isExcluded = scheme.excludes(contraction.op);
  auto storedOf = [&](OpOperand *operand) {
    return isExcluded ? lowering.storedOf(operand->get(), wideBits)
                      : lowering.narrowOf(operand->get());
  };
  if (!weightOf(contraction)) {
    Stored left = storedOf(contraction.left);
    Stored right = storedOf(contraction.right);
    Int sums = buildProducts(builder,
                             {Operand{left.tensor, operandOf(contraction.left).map},
                              {right.tensor, operandOf(contraction.right).map}},
                             {left.grid.zeroPoint, right.grid.zeroPoint},
                             shapeOf(contraction.output().tensor), contraction.output().map,
                             reachOf(left.grid) * reachOf(right.grid) * contraction.termCount());
    defineSum(lowering, contraction, Linear::of(sums, left.grid.scale * right.grid.scale));
    return llvm::Error::success();
  }

  if (llvm::Error error = checkWeight(contraction))
    return error;
  Stored input = storedOf(activationOf(contraction));
  int bits = isExcluded ? 16 : scheme.weightBits;
  WeightedSums products = multiplyByWeight(builder, contraction, input.integers(), bits,
                                           isExcluded ? 0 : scheme.groupSize);
  lowering.result.weights.push_back({layerName(builder.getLoc()),
                                     describeWeights(bits, scheme.groupSize, products.isGrouped),
                                     products.error});
  if (products.isGrouped)
    products = mergeGroups(builder, products);
  // The input's zero point comes out of the sum as a constant, so the products stay narrow.
  defineSum(lowering, contraction,
            Linear::of(products.sums, products.scales * input.grid.scale,
                       products.scales * products.codeSums * input.grid.numberOf(0)));
  return llvm::Error::success();
}

void lowerSum(Lowering &lowering, const Reduction &sum) {
  constexpr unsigned totalBits = 52;
  ImplicitLocOpBuilder &builder = lowering.builder;
  linalg::GenericOp op = sum.op;
  OpOperand *summed = sum.inputBehind(sum.term);
  int64_t count = sum.termCount();
  Stored terms = lowering.storedOf(summed->get(), totalBits - llvm::Log2_64_Ceil(count));
  Int total{nullptr, terms.grid.low * count, terms.grid.high * count};
  Type type = builder.getIntegerType(llvm::isInt<32>(total.magnitude()) ? 32 : 64);

  SmallVector<Operand> inputs = {{terms.tensor, operandOf(summed).map}};
  // A pool's window gives loops their extents.
  for (OpOperand *input : op.getDpsInputOperands())
    if (input != summed && isa<ShapedType>(input->get().getType()))
      inputs.push_back({tensor::EmptyOp::create(builder, op.getShape(input), builder.getI8Type()),
                        operandOf(input).map});
  Operand output{buildZeros(builder, shapeOf(op.getResult(0)), type), sum.output().map};
  total.value = buildReduction(
      builder, inputs, output, [&](ImplicitLocOpBuilder &inner, ValueRange elements) -> Value {
        Value term = Arithmetic(inner).convert(terms.integers().at(elements[0]), type);
        return arith::AddIOp::create(inner, elements.back(), term);
      });
  defineSum(lowering, sum, Linear::of(total, terms.grid.scale, terms.grid.numberOf(0) * count));
}

} // namespace lockstep::quantize
