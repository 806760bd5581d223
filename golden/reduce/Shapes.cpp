// Reductions that make extents and loop bounds smaller.
#include "golden/cases/Extents.h"
#include "golden/reduce/Reductions.h"

#include <set>

using namespace mlir;

namespace lockstep::reduce {

/// What to try in place of `number`, the least first.
static SmallVector<int64_t> smallerThan(int64_t number) {
  std::set<int64_t> choices = {1, 2, 3, number - (number / 2), number - (number / 4), number - 1};
  return llvm::filter_to_vector(choices,
                                [&](int64_t choice) { return choice > 0 && choice < number; });
}

namespace {

struct LimitEdit {
  Operation *op = nullptr; ///< Null for all the ops that hold `from`.
  int64_t from = 0, to = 0;
};

} // namespace

Reduction shrinkLimits() {
  auto list = [](const Candidate &candidate) {
    std::map<int64_t, llvm::SetVector<Operation *>, std::greater<>> holders;
    candidate.module.get().walk([&](Operation *op) {
      changeLimits(op, [&](int64_t limit) {
        holders[limit].insert(op);
        return limit;
      });
    });
    std::vector<LimitEdit> edits;
    for (const auto &[limit, ops] : holders) {
      for (int64_t smaller : limit > 1 ? smallerThan(limit) : SmallVector<int64_t>()) {
        if (ops.size() > 1)
          edits.push_back({nullptr, limit, smaller});
        for (Operation *op : ops)
          edits.push_back({op, limit, smaller});
      }
    }
    return edits;
  };
  auto edit = [](Candidate &candidate, const LimitEdit &edit) {
    candidate.module.get().walk([&](Operation *op) {
      if (!edit.op || edit.op == op)
        changeLimits(op, [&](int64_t limit) { return limit == edit.from ? edit.to : limit; });
    });
  };
  return overSites("shrinking loops and constants", Reduction::Alternatives, list, edit);
}

namespace {

/// Dimensions that shrink together.
struct Axis {
  std::vector<Dimension> members;
  int64_t extent = 0; ///< The largest that a member has, or that its input has.
};

struct ShapeEdit {
  std::vector<std::pair<Axis, int64_t>> cuts; ///< How much each loses.
  /// Whether bounds, constants and index maps that repeat an extent shrink with it.
  bool follow = false;
  bool keepsEnd = false; ///< Whether inputs lose their first elements, and not their last.
};

} // namespace

/// The axes that can shrink, and the sets of them that may have to do so together: a padding, a
/// window or a reshape relates extents that are not equal.
static std::pair<std::vector<Axis>, std::set<std::vector<size_t>>>
findAxes(const Candidate &candidate) {
  ExtentClasses classes(*candidate.module, ExtentClasses::Unknown::Joins);
  func::FuncOp entry = candidate.entry();
  std::vector<Axis> axes;
  llvm::DenseMap<Dimension, size_t> positions;
  std::vector<std::set<size_t>> meetings;
  candidate.module.get().walk([&](Operation *op) {
    std::set<size_t> &met = meetings.emplace_back();
    for (auto [number, value] : llvm::enumerate(valuesAround(op))) {
      for (Dimension dimension : dimensionsOf(value)) {
        auto [position, isNew] = positions.try_emplace(classes.leader(dimension), axes.size());
        Axis &axis = isNew ? axes.emplace_back() : axes[position->second];
        met.insert(position->second);
        if (number < op->getNumOperands())
          continue;
        axis.members.push_back(dimension);
        axis.extent = std::max(axis.extent, extentOf(dimension));
        if (op == entry && number < candidate.inputs.size() && candidate.inputs[number].type())
          axis.extent = std::max(axis.extent, candidate.inputs[number].shape()[dimension.second]);
      }
    }
  });

  std::set<std::vector<size_t>> groups;
  for (auto [position, axis] : llvm::enumerate(axes)) {
    auto where = [&](auto test) {
      return llvm::filter_to_vector(llvm::seq(axes.size()),
                                    [&](size_t other) { return test(axes[other].extent); });
    };
    groups.insert({position});
    groups.insert(
        ArrayRef<size_t>(where([&](int64_t extent) { return extent == axis.extent; })).vec());
    groups.insert(
        ArrayRef<size_t>(where([&](int64_t extent) { return extent >= axis.extent; })).vec());
  }
  for (const std::set<size_t> &met : meetings)
    for (size_t first : met)
      for (size_t second : llvm::make_range(met.upper_bound(first), met.end()))
        groups.insert({first, second});
  return {std::move(axes), std::move(groups)};
}

static std::vector<ShapeEdit> listShapeEdits(const Candidate &candidate) {
  auto [axes, groups] = findAxes(candidate);
  // Ordered by how much of the shortest axis is kept, so that bold edits of every group come first.
  std::multimap<double, ShapeEdit> edits;
  for (const std::vector<size_t> &group : groups) {
    int64_t least = INT64_MAX;
    for (size_t axis : group)
      least = std::min(least, axes[axis].extent);
    for (int64_t kept : smallerThan(least)) {
      ShapeEdit shifted;
      ShapeEdit scaled;
      bool differ = false;
      for (size_t axis : group) {
        shifted.cuts.emplace_back(axes[axis], least - kept);
        scaled.cuts.emplace_back(axes[axis], axes[axis].extent / least * (least - kept));
        differ |= axes[axis].extent / least > 1;
      }
      for (auto [follow, keepsEnd] : {std::pair(false, false), {true, false}, {false, true}}) {
        shifted.follow = scaled.follow = follow;
        shifted.keepsEnd = scaled.keepsEnd = keepsEnd;
        double share = static_cast<double>(kept) / static_cast<double>(least);
        edits.emplace(share, shifted);
        if (differ)
          edits.emplace(share, scaled);
      }
    }
  }
  auto ordered = llvm::make_second_range(edits);
  return {ordered.begin(), ordered.end()};
}

/// The row-major positions, in an array of shape `whole`, of its first or last corner of shape
/// `corner`.
static std::vector<int64_t> cornerPositions(ArrayRef<int64_t> whole, ArrayRef<int64_t> corner,
                                            bool last) {
  std::vector<int64_t> positions = {0};
  for (auto [extent, kept] : llvm::zip(whole, corner))
    for (int64_t outer : std::exchange(positions, {}))
      for (int64_t index = 0; index < kept; ++index)
        positions.push_back((outer * extent) + index + (last ? extent - kept : 0));
  return positions;
}

static Tensor cornerOf(const Tensor &tensor, ArrayRef<int64_t> shape, bool last) {
  Tensor corner(tensor.type().clone(shape));
  for (auto [to, from] : llvm::enumerate(cornerPositions(tensor.shape(), shape, last)))
    corner.setBits(to, tensor.bits(from));
  return corner;
}

static DenseElementsAttr cornerOf(DenseElementsAttr values, ShapedType type) {
  if (values.isSplat())
    return values.resizeSplat(type);
  auto elements = values.getValues<Attribute>();
  return DenseElementsAttr::get(
      type,
      llvm::map_to_vector(cornerPositions(values.getType().getShape(), type.getShape(), false),
                          [&](int64_t position) { return elements[position]; }));
}

/// A slice's sizes, once its array has gone from shape `before` to `after`. Sizes of 1 may have no
/// dimension there.
static SmallVector<int64_t> resized(ArrayRef<int64_t> sizes, ArrayRef<int64_t> before,
                                    ArrayRef<int64_t> after) {
  SmallVector<int64_t> result(sizes);
  size_t next = 0;
  for (int64_t &size : result)
    if (next < before.size() && size == before[next])
      size = after[next++];
  return result;
}

/// Makes an op's attributes agree with the new types of its values.
static void repair(Operation *op, const llvm::DenseMap<Value, ShapedType> &oldTypes) {
  auto sizesFor = [&](auto slice, auto part) {
    ShapedType type = part.getType();
    return resized(slice.getStaticSizes(), oldTypes.lookup_or(part, type).getShape(),
                   type.getShape());
  };
  llvm::TypeSwitch<Operation *>(op)
      .Case([](arith::ConstantOp constant) {
        if (auto values = dyn_cast<DenseElementsAttr>(constant.getValue());
            values && values.getType() != constant.getType())
          constant.setValueAttr(cornerOf(values, cast<ShapedType>(constant.getType())));
      })
      .Case<tensor::ExpandShapeOp, memref::ExpandShapeOp>(
          [](auto expand) { expand.setStaticOutputShape(expand.getResultType().getShape()); })
      .Case([&](tensor::ExtractSliceOp slice) {
        slice.setStaticSizes(sizesFor(slice, slice.getResult()));
      })
      .Case<tensor::InsertSliceOp, tensor::ParallelInsertSliceOp>(
          [&](auto slice) { slice.setStaticSizes(sizesFor(slice, slice.getSource())); })
      .Case([&](memref::SubViewOp view) {
        view.setStaticSizes(sizesFor(view, view.getResult()));
        view.getResult().setType(memref::SubViewOp::inferRankReducedResultType(
            view.getType().getShape(), view.getSourceType(), view.getStaticOffsets(),
            view.getStaticSizes(), view.getStaticStrides()));
      })
      .Case([](func::ReturnOp exit) {
        func::FuncOp function = exit.getParentOp();
        function.setType(FunctionType::get(exit.getContext(), function.front().getArgumentTypes(),
                                           exit.getOperandTypes()));
      });
}

/// Shrinks the numbers that equal an old extent or its last index.
static void followExtents(Operation *op, const ShapeEdit &edit) {
  auto change = [&](int64_t number) {
    for (int64_t below : {0, 1})
      for (const auto &[axis, loss] : edit.cuts)
        if (number > 1 && number == axis.extent - below)
          return number - loss;
    return number;
  };
  if (!isa<arith::ConstantOp>(op) || op->getResult(0).getType().isIndex())
    changeLimits(op, change);
  if (!isa<linalg::GenericOp, affine::AffineApplyOp, affine::AffineLoadOp, affine::AffineStoreOp>(
          op))
    return;
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](AffineMapAttr attribute) {
    llvm::DenseMap<AffineExpr, AffineExpr> constants;
    for (AffineExpr result : attribute.getValue().getResults())
      result.walk([&](AffineExpr part) {
        if (auto constant = dyn_cast<AffineConstantExpr>(part))
          constants[part] = getAffineConstantExpr(change(constant.getValue()), op->getContext());
      });
    AffineMap map = attribute.getValue();
    return AffineMapAttr::get(map.replace(constants, map.getNumDims(), map.getNumSymbols()));
  });
  op->setAttrs(cast<DictionaryAttr>(replacer.replace(op->getAttrDictionary())));
}

static void applyShapeEdit(Candidate &candidate, const ShapeEdit &edit) {
  func::FuncOp entry = candidate.entry();
  llvm::DenseMap<Value, ShapedType> oldTypes;
  for (const auto &[axis, loss] : edit.cuts) {
    for (auto [value, dimension] : axis.members) {
      auto shrunk = [&](ArrayRef<int64_t> shape) {
        SmallVector<int64_t> result(shape);
        if (result[dimension] > 1)
          result[dimension] = std::max<int64_t>(result[dimension] - loss, 1);
        return result;
      };
      auto type = cast<ShapedType>(value.getType());
      oldTypes.try_emplace(value, type);
      value.setType(type.clone(shrunk(type.getShape())));
      if (auto argument = dyn_cast<BlockArgument>(value);
          entry && argument && argument.getOwner() == &entry.front())
        if (Tensor &input = candidate.inputs[argument.getArgNumber()]; input.type())
          input = cornerOf(input, shrunk(input.shape()), edit.keepsEnd);
    }
  }
  candidate.module.get().walk([&](Operation *op) {
    repair(op, oldTypes);
    if (edit.follow)
      followExtents(op, edit);
  });
}

Reduction shrinkShapes() {
  return overSites("shrinking shapes", Reduction::Alternatives, listShapeEdits, applyShapeEdit);
}

} // namespace lockstep::reduce
