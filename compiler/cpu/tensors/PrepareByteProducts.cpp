#include "compiler/cpu/Passes.h"
#include "compiler/cpu/kernels/Nest.h"
#include "compiler/cpu/tensors/Layouts.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"

using namespace mlir;

namespace lockstep::cpu {

#define GEN_PASS_DEF_PREPAREBYTEPRODUCTS
#include "compiler/cpu/Passes.h.inc"

static constexpr int64_t topBit = 128;

namespace {

class Preparer {
public:
  Preparer(const Group &group, const ByteProduct &product, const intrinsics::LaneProducts &kind)
      : group(group), op(group.root), builder(op.getLoc(), op), product(product), kind(kind),
        takesSigned(kind.takesSignedValues(product.hasSignedWeights)),
        widens(!group.inputs[product.values].element.isInteger(kind.factorBits)),
        flips(!widens && takesSigned != product.hasSignedValues) {}

  void prepare() {
    // Wider factors either suit the instruction as they are, or not at all.
    if (!llvm::all_of(group.inputs,
                      [](const Access &factor) { return factor.element.isInteger(8); }))
      return;
    if (flips)
      takeOffExcess();
    int64_t extent = group.loops.extents[product.termLoop];
    int64_t missing = llvm::alignTo(extent, kind.termsPerLane()) - extent;
    extend(product.values, missing);
    extend(product.weights, missing);
    if (flips || widens || missing > 0 || !group.inputs[product.values].guards.empty() ||
        group.loops.strideOf(group.inputs[product.values].offset, product.termLoop) != 1)
      copyValues();

    auto loops = llvm::to_vector(llvm::seq(op.getNumLoops()));
    std::rotate(loops.begin() + product.termLoop, loops.begin() + product.termLoop + 1,
                loops.end());
    IRRewriter rewriter(op.getContext());
    std::ignore = linalg::interchangeGenericOp(rewriter, op, loops);
  }

private:
  int64_t termDimensionOf(unsigned input) {
    ArrayRef<AffineExpr> indices = op.getMatchingIndexingMap(&op->getOpOperand(input)).getResults();
    return llvm::find_if(
               indices, [&](AffineExpr index) { return index.isFunctionOfDim(product.termLoop); }) -
           indices.begin();
  }

  /// The weights get zeros, so the added terms add nothing.
  void extend(unsigned input, int64_t missing) {
    SmallVector<int64_t> shape(op.getShape(&op->getOpOperand(input)));
    shape[termDimensionOf(input)] += missing;
    op->setOperand(input, extendedTo(builder, op->getOperand(input), shape));
  }

  void copyValues() {
    Type element = builder.getIntegerType(kind.factorBits);
    auto convert = [&](ImplicitLocOpBuilder &body, ValueRange value) -> Value {
      if (widens && product.hasSignedValues)
        return arith::ExtSIOp::create(body, element, value[0]);
      if (widens)
        return arith::ExtUIOp::create(body, element, value[0]);
      // Even with nothing to flip this is arithmetic, which no kernel reads through.
      return arith::XOrIOp::create(
          body, value[0], arith::ConstantIntOp::create(body, element, flips ? -topBit : 0));
    };
    op->setOperand(product.values, copyInOwnOrder(builder, op->getOperand(product.values),
                                                  termDimensionOf(product.values), element, convert)
                                       .view);
    BlockArgument argument = op.getBody()->getArgument(product.values);
    argument.setType(element);
    Operation *extension = *argument.user_begin();
    ImplicitLocOpBuilder body(extension->getLoc(), extension);
    extension->replaceAllUsesWith(
        takesSigned ? arith::ExtSIOp::create(body, body.getI32Type(), argument).getOperation()
                    : arith::ExtUIOp::create(body, body.getI32Type(), argument));
    extension->erase();
  }

  /// Flipping the top bit moves every value by 128, and so every sum by that many times its
  /// weights.
  void takeOffExcess() {
    const Access &weights = group.inputs[product.weights];
    std::optional<ConstantTable> table = ConstantTable::of(weights, group.loops);
    if (!table)
      return;
    auto columns = llvm::filter_to_vector(group.parallel,
                                          [&](unsigned loop) { return weights.dependsOn(loop); });
    Tensor excess(RankedTensorType::get(group.extentsOf(columns), builder.getI32Type()));
    ConstantTable::Offsets terms = table->offsetsOf(group.reduced);
    for (auto [position, column] : llvm::enumerate(table->offsetsOf(columns))) {
      int64_t sum = 0;
      for (int64_t term : terms)
        sum += table->integerAt(column + term, product.hasSignedWeights);
      excess.setBits(static_cast<int64_t>(position),
                     APInt(64, sum * (takesSigned ? -topBit : topBit), true).trunc(32));
    }

    AffineMap output = op.getIndexingMapsArray().back();
    auto indices = llvm::map_to_vector(columns, [&](unsigned loop) {
      return builder.getAffineDimExpr(
          output.getResultPosition(builder.getAffineDimExpr(loop)).value_or(0));
    });
    Value sums = op.getResult(0);
    Value constant = table->createLike(builder, op.getLoc(), "excess", std::move(excess));
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointAfter(op);
    unsigned rank = output.getNumResults();
    linalg::GenericOp corrected = createElementwise(
        builder, {sums, constant},
        {builder.getMultiDimIdentityMap(rank), AffineMap::get(rank, 0, indices, op.getContext())},
        cast<ShapedType>(sums.getType()).getShape(), builder.getI32Type(),
        [](ImplicitLocOpBuilder &body, ValueRange in) -> Value {
          return arith::SubIOp::create(body, in[0], in[1]);
        });
    sums.replaceAllUsesExcept(corrected.getResult(0), corrected);
  }

  const Group &group;
  linalg::GenericOp op;
  ImplicitLocOpBuilder builder;
  const ByteProduct &product;
  const intrinsics::LaneProducts &kind;
  bool takesSigned, widens, flips;
};

struct PrepareByteProducts : impl::PrepareByteProductsBase<PrepareByteProducts> {
  using Base::Base;

  void runOnOperation() override {
    const intrinsics::LaneProducts *kind = intrinsics::findLaneProducts(products);
    if (!kind) {
      emitError(getOperation().getLoc())
          << "there are no built-in instructions '" << products.getValue() << "'";
      return signalPassFailure();
    }
    for (linalg::GenericOp op : outermostGenerics(getOperation())) {
      std::optional<Group> group = kernelGroupOf(op);
      if (std::optional<ByteProduct> product = group ? ByteProduct::of(*group) : std::nullopt;
          group && product)
        Preparer(*group, *product, *kind).prepare();
    }
  }
};

} // namespace

} // namespace lockstep::cpu
