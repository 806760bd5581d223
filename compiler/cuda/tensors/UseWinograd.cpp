// Each transform is one contraction with a constant, so it is scheduled as any other is.
#include "compiler/cuda/Passes.h"
#include "compiler/cuda/schedules/CostModel.h"
#include "compiler/cuda/schedules/Peers.h"
#include "compiler/cuda/schedules/Scheduled.h"
#include "compiler/groups/Winograd.h"

#include "mlir/Dialect/Tensor/Utils/Utils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace lockstep::cuda {

#define GEN_PASS_DEF_USEWINOGRAD
#include "compiler/cuda/Passes.h.inc"

static constexpr int64_t tileSide = 4;
static constexpr int64_t patchSide = 6;

namespace {

/// A tensor, and the index of each of its dimensions.
struct Indexed {
  Value tensor;
  Indices indices;
};

/// Indices are in the convolution's loops, where a window's output loop counts tiles, and in six
/// more: a point of the transformed patch, a pixel of the patch, and a pixel of the tile.
class Rewriter {
public:
  Rewriter(linalg::GenericOp op, const Convolution &convolution)
      : op(op), windows(convolution.windows), convolution(convolution), builder(op.getLoc(), op),
        element(getElementTypeOrSelf(op.getResult(0))), extents(op.getStaticLoopRanges()) {
    for (const Convolution::Window &window : windows)
      extents[window.output] = llvm::divideCeilSigned(extents[window.output], tileSide);
    for (auto [pair, side] :
         {std::pair(&point, patchSide), {&pixel, patchSide}, {&result, tileSide}})
      for (AffineExpr &loop : *pair) {
        loop = builder.getAffineDimExpr(extents.size());
        extents.push_back(side);
      }
  }

  /// Builds before the op, which it leaves alone.
  Value build() {
    Indexed weights = operand(convolution.weights);
    std::array taps{loop(windows[0].filter), loop(windows[1].filter)};
    Indices kept = weights.indices;
    llvm::erase_if(kept, [&](AffineExpr index) { return llvm::is_contained(taps, index); });
    Indexed filters = contract("winograd_filter_transform", squared(form.filter, point, taps),
                               weights, withPoint(kept));

    Indexed image = operand(convolution.image);
    Indices tiles = image.indices;
    image = patchesOf(image, tiles);
    Indexed patches = contract("winograd_input_transform", squared(form.input, point, pixel), image,
                               withPoint(tiles));

    Indices output = operand(2).indices;
    Indexed products = contract("winograd_product", filters, patches, withPoint(output));
    Indices pixels;
    SmallVector<ReassociationIndices> groups;
    for (AffineExpr index : output) {
      groups.push_back({std::ssize(pixels)});
      pixels.push_back(index);
      for (auto [window, within] : llvm::zip(windows, result)) {
        if (index != loop(window.output))
          continue;
        groups.back().push_back(std::ssize(pixels));
        pixels.push_back(within);
      }
    }
    Indexed scaled = contract("winograd_inverse_transform", squared(form.output, result, point),
                              products, pixels);
    return addToStart(tensor::CollapseShapeOp::create(builder, scaled.tensor, groups));
  }

private:
  using Pair = std::array<AffineExpr, 2>;

  AffineExpr loop(unsigned number) { return builder.getAffineDimExpr(number); }

  Indexed operand(unsigned position) {
    return {op->getOperand(position), Indices(op.getIndexingMapsArray()[position].getResults())};
  }

  Indices withPoint(Indices indices) const {
    indices.insert(indices.begin(), point.begin(), point.end());
    return indices;
  }

  /// The matrix applied to both dimensions at once.
  Indexed squared(const WinogradForm::Matrix &matrix, Pair rows, Pair columns) {
    SmallVector<Attribute> values;
    for (const auto &first : matrix)
      for (const auto &second : matrix)
        for (int a : first)
          for (int b : second)
            values.push_back(builder.getFloatAttr(element, a * b));
    int64_t height = std::ssize(matrix);
    int64_t width = std::ssize(matrix.front());
    auto type = RankedTensorType::get({height, height, width, width}, element);
    return {arith::ConstantOp::create(builder, DenseElementsAttr::get(type, values)),
            {rows[0], rows[1], columns[0], columns[1]}};
  }

  Value zero() { return arith::ConstantOp::create(builder, builder.getZeroAttr(element)); }

  /// Pads the image to whole tiles. `tiles` gets the indices of a patch.
  Indexed patchesOf(Indexed image, Indices &tiles) {
    auto type = cast<RankedTensorType>(image.tensor.getType());
    SmallVector<int64_t> shape(type.getShape());
    for (auto [index, tile, size] : llvm::zip(image.indices, tiles, shape)) {
      for (auto [window, within] : llvm::zip(windows, pixel)) {
        if (!index.isFunctionOfDim(window.output))
          continue;
        tile = loop(window.output);
        index = tile * tileSide + within;
        size = std::max(size, extents[window.output] * tileSide + patchSide - tileSide);
      }
    }
    if (type.getShape() != ArrayRef(shape))
      image.tensor = tensor::createPadHighOp(type.clone(shape), image.tensor, zero(),
                                             /*nofold=*/false, builder.getLoc(), builder);
    return image;
  }

  Value generic(ValueRange inputs, Value output, ArrayRef<AffineMap> maps, unsigned parallel,
                function_ref<Value(ImplicitLocOpBuilder &, ValueRange)> body) {
    SmallVector kinds(parallel, utils::IteratorType::parallel);
    kinds.resize(maps.front().getNumDims(), utils::IteratorType::reduction);
    return linalg::GenericOp::create(
               builder, output.getType(), inputs, output, maps, kinds,
               [&](OpBuilder &nested, Location location, ValueRange elements) {
                 ImplicitLocOpBuilder inner(location, nested);
                 linalg::YieldOp::create(inner, body(inner, elements));
               })
        .getResult(0);
  }

  Indexed contract(StringRef name, const Indexed &first, const Indexed &second, Indices indices) {
    SetVector<AffineExpr> loops(indices.begin(), indices.end());
    for (AffineExpr index : llvm::concat<const AffineExpr>(first.indices, second.indices))
      index.walk([&](AffineExpr part) {
        if (isa<AffineDimExpr>(part))
          loops.insert(part);
      });
    DenseMap<AffineExpr, AffineExpr> renamed;
    for (auto [position, each] : llvm::enumerate(loops))
      renamed[each] = loop(position);
    auto mapOf = [&](ArrayRef<AffineExpr> own) {
      return AffineMap::get(extents.size(), 0, own, builder.getContext())
          .replace(renamed, loops.size(), 0);
    };
    auto shape = llvm::map_to_vector(indices, [&](AffineExpr index) {
      return extents[cast<AffineDimExpr>(index).getPosition()];
    });
    Value nothing = zero();
    Value zeros = generic({}, tensor::EmptyOp::create(builder, shape, element),
                          builder.getMultiDimIdentityMap(shape.size()), shape.size(),
                          [&](ImplicitLocOpBuilder &, ValueRange) { return nothing; });
    Value sums = generic({first.tensor, second.tensor}, zeros,
                         {mapOf(first.indices), mapOf(second.indices), mapOf(indices)},
                         shape.size(), [](ImplicitLocOpBuilder &body, ValueRange in) -> Value {
                           return math::FmaOp::create(body, in[0], in[1], in[2]);
                         });
    sums.getDefiningOp()->setAttr(kernelNameAttribute, builder.getStringAttr(name));
    return {sums, std::move(indices)};
  }

  Value addToStart(Value scaled) {
    auto type = cast<RankedTensorType>(op.getResult(0).getType());
    if (scaled.getType() != type)
      scaled = tensor::ExtractSliceOp::create(
          builder, type, scaled, SmallVector<OpFoldResult>(type.getRank(), builder.getIndexAttr(0)),
          getAsIndexOpFoldResult(builder.getContext(), type.getShape()),
          SmallVector<OpFoldResult>(type.getRank(), builder.getIndexAttr(1)));
    Value scale = arith::ConstantOp::create(
        builder, builder.getFloatAttr(element, form.filterScale * form.filterScale));
    AffineMap same = builder.getMultiDimIdentityMap(type.getRank());
    return generic(scaled, op.getDpsInits()[0], {same, same}, type.getRank(),
                   [&](ImplicitLocOpBuilder &body, ValueRange in) -> Value {
                     return arith::AddFOp::create(body, in[1],
                                                  arith::DivFOp::create(body, in[0], scale));
                   });
  }

  linalg::GenericOp op;
  std::array<Convolution::Window, 2> windows;
  const Convolution &convolution;
  ImplicitLocOpBuilder builder;
  Type element;
  SmallVector<int64_t> extents;
  Pair point, pixel, result;
  WinogradForm form = WinogradForm::of(tileSide);
};

} // namespace

/// Gives whether it replaced the op.
static bool rewrite(const Group &group, const Convolution &convolution, const Arch &arch,
                    bool always) {
  // The method is less accurate, so a tie goes to the plain one.
  constexpr double leastGain = 1.25;
  linalg::GenericOp op = group.root;
  Operation *before = op->getPrevNode();
  Value result = Rewriter(op, convolution).build();
  auto added = llvm::to_vector(llvm::make_pointer_range(llvm::make_range(
      before ? std::next(before->getIterator()) : op->getBlock()->begin(), op->getIterator())));
  double cycles = 0;
  for (Operation *each : added) {
    if (!each->hasAttr(kernelNameAttribute))
      continue;
    cycles +=
        chooseSchedule(*Group::of(cast<linalg::GenericOp>(each)), arch, Schedule::Tiles).cycles;
    if (Attribute peer = peerOf(group))
      each->setAttr(peerAttribute, peer);
  }
  if (always || leastGain * cycles < chooseSchedule(group, arch, Schedule::Tiles).cycles) {
    op.getResult(0).replaceAllUsesWith(result);
    op.erase();
    return true;
  }
  for (Operation *each : llvm::reverse(added))
    each->erase();
  return false;
}

namespace {

struct UseWinograd : impl::UseWinogradBase<UseWinograd> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    std::optional<Arch> gpu = archOrDiagnose(module, arch);
    if (!gpu)
      return signalPassFailure();
    auto replace = [&](const Group &group, const Convolution &convolution) {
      return !group.root->hasAttr(scheduleAttribute) &&
             rewrite(group, convolution, *gpu, always || group.root->hasAttr(winogradAttribute));
    };
    if (failed(offerWinograd(module, always, replace)))
      signalPassFailure();
  }
};

} // namespace

} // namespace lockstep::cuda
