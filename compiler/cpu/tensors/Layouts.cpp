#include "compiler/cpu/tensors/Layouts.h"

#include "compiler/Sorting.h"

#include "mlir/Dialect/Tensor/Utils/Utils.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace lockstep::cpu {

static ArrayRef<int64_t> shapeOf(Value tensor) {
  return cast<ShapedType>(tensor.getType()).getShape();
}

linalg::GenericOp createElementwise(ImplicitLocOpBuilder &builder, ValueRange inputs,
                                    ArrayRef<AffineMap> maps, ArrayRef<int64_t> shape, Type element,
                                    ElementBuilder body) {
  Value empty = tensor::EmptyOp::create(builder, shape, element);
  SmallVector<AffineMap> all(maps);
  all.push_back(builder.getMultiDimIdentityMap(shape.size()));
  return linalg::GenericOp::create(builder, empty.getType(), inputs, empty, all,
                                   SmallVector(shape.size(), utils::IteratorType::parallel),
                                   [&](OpBuilder &nested, Location location, ValueRange elements) {
                                     ImplicitLocOpBuilder inner(location, nested);
                                     linalg::YieldOp::create(inner,
                                                             body(inner, elements.drop_back()));
                                   });
}

static linalg::GenericOp createTranspose(ImplicitLocOpBuilder &builder, Value tensor,
                                         ArrayRef<int64_t> order, Type element,
                                         ElementBuilder convert) {
  AffineMap map = order.empty() ? builder.getEmptyAffineMap()
                                : AffineMap::getPermutationMap(invertPermutationVector(order),
                                                               builder.getContext());
  return createElementwise(builder, tensor, map, applyPermutation(shapeOf(tensor), order),
                           element ? element : getElementTypeOrSelf(tensor),
                           [&](ImplicitLocOpBuilder &body, ValueRange elements) {
                             return convert ? convert(body, elements) : elements.front();
                           });
}

Value transposed(ImplicitLocOpBuilder &builder, Value tensor, ArrayRef<int64_t> order) {
  return isIdentityPermutation(order)
             ? tensor
             : createTranspose(builder, tensor, order, {}, nullptr).getResult(0);
}

static std::optional<Access> accessToAll(Value tensor) {
  Ranges ranges{tensor.getContext(), llvm::to_vector(shapeOf(tensor))};
  return Access::of(
      tensor,
      Indices(
          AffineMap::getMultiDimIdentityMap(ranges.extents.size(), ranges.context).getResults()),
      ranges);
}

Copy copyInOwnOrder(ImplicitLocOpBuilder &builder, Value tensor, std::optional<int64_t> innermost,
                    Type element, ElementBuilder convert) {
  auto rank = std::ssize(shapeOf(tensor));
  std::optional<Access> access = accessToAll(tensor);
  auto distance = [&](int64_t dimension) {
    int64_t step = access ? std::abs(groups::stepAlong(access->offset, dimension, rank)) : 0;
    return dimension == innermost ? 0 : step == 0 ? INT64_MAX : step;
  };
  Order order = llvm::to_vector(llvm::seq(rank));
  sortStably(order, [&](int64_t a, int64_t b) { return distance(a) > distance(b); });
  linalg::GenericOp op = createTranspose(builder, tensor, order, element, convert);
  return {op, transposed(builder, op.getResult(0), invertPermutationVector(order))};
}

Value extendedTo(ImplicitLocOpBuilder &builder, Value tensor, ArrayRef<int64_t> shape) {
  if (shapeOf(tensor) == shape)
    return tensor;
  auto type = cast<RankedTensorType>(tensor.getType());
  std::optional<Access> access = accessToAll(tensor);
  Value filler = arith::ConstantOp::create(
      builder,
      access && access->filler ? access->filler : builder.getZeroAttr(type.getElementType()));
  return tensor::createPadHighOp(type.clone(shape), tensor, filler, /*nofold=*/false,
                                 builder.getLoc(), builder);
}

void storeInOrder(linalg::GenericOp op, ArrayRef<int64_t> order) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  OpOperand &start = *op.getDpsInitOperand(0);
  Value result = op.getResult(0);
  start.set(op.payloadUsesValueFromOperand(&start)
                ? transposed(builder, start.get(), order)
                : tensor::EmptyOp::create(builder, applyPermutation(shapeOf(result), order),
                                          getElementTypeOrSelf(result)));
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  maps.back() = AffineMap::getPermutationMap(order, op.getContext()).compose(maps.back());
  op.setIndexingMapsAttr(builder.getAffineMapArrayAttr(maps));
  result.setType(start.get().getType());
  builder.setInsertionPointAfter(op);
  Value view = transposed(builder, result, invertPermutationVector(order));
  result.replaceAllUsesExcept(view, view.getDefiningOp());
}

} // namespace lockstep::cpu
