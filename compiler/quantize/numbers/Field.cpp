#include "compiler/quantize/numbers/Field.h"

#include <cmath>

using namespace mlir;

namespace lockstep::quantize {

/// The distances between neighbours in a tensor of `rank`, which are 0 along a broadcast.
static SmallVector<int64_t> stridesOf(const Field &field, size_t rank) {
  if (field.isUniform())
    return SmallVector<int64_t>(rank, 0);
  SmallVector<int64_t> strides = computeStrides(field.shape);
  for (auto [stride, extent] : llvm::zip(strides, field.shape))
    stride = extent == 1 ? 0 : stride;
  return strides;
}

/// Calls `visit` for each point of `shape` in order, with its offsets under both strides.
template <typename Visitor>
static void walk(ArrayRef<int64_t> shape, ArrayRef<int64_t> first, ArrayRef<int64_t> second,
                 const Visitor &visit, int64_t a = 0, int64_t b = 0) {
  if (shape.empty())
    return visit(a, b);
  for (int64_t index = 0; index < shape[0]; ++index, a += first[0], b += second[0]) {
    if (shape.size() == 1)
      visit(a, b);
    else
      walk(shape.drop_front(), first.drop_front(), second.drop_front(), visit, a, b);
  }
}

static Field gathered(const Field &field, ArrayRef<int64_t> shape, ArrayRef<int64_t> strides) {
  Field result(shape, {});
  result.values.reserve(ShapedType::getNumElements(shape));
  walk(shape, strides, strides,
       [&](int64_t at, int64_t) { result.values.push_back(field.values[at]); });
  return result;
}

double Field::least() const { return *llvm::min_element(values); }
double Field::most() const { return *llvm::max_element(values); }

Field Field::mapped(function_ref<double(double)> function) const {
  Field result = *this;
  for (double &value : result.values)
    value = function(value);
  return result;
}

Field Field::zipped(const Field &other, function_ref<double(double, double)> function) const {
  Field result(isUniform() && !other.shape.empty() ? other.shape : shape, {});
  if (!other.isUniform())
    for (auto [extent, others] : llvm::zip_equal(result.shape, other.shape))
      extent = std::max(extent, others);
  size_t rank = result.shape.size();
  result.values.reserve(ShapedType::getNumElements(result.shape));
  walk(result.shape, stridesOf(*this, rank), stridesOf(other, rank), [&](int64_t a, int64_t b) {
    result.values.push_back(function(values[a], other.values[b]));
  });
  return result;
}

Field Field::reduced(ArrayRef<unsigned> dimensions,
                     function_ref<double(double, double)> function) const {
  Field result(shape, {});
  for (unsigned dimension : dimensions)
    result.shape[dimension] = 1;
  result.values.resize(ShapedType::getNumElements(result.shape));
  walk(shape, stridesOf(*this, shape.size()), stridesOf(result, shape.size()),
       [&](int64_t from, int64_t to) {
         result.values[to] = function(result.values[to], values[from]);
       });
  return result;
}

Field Field::expandedTo(ArrayRef<int64_t> extents) const {
  return gathered(*this, extents, stridesOf(*this, extents.size()));
}

Field Field::compacted() const {
  Field result = *this;
  for (size_t dimension = 0; dimension < shape.size(); ++dimension) {
    SmallVector<int64_t> strides = stridesOf(result, shape.size());
    SmallVector<int64_t> first = strides;
    first[dimension] = 0;
    bool varies = false;
    walk(result.shape, strides, first,
         [&](int64_t a, int64_t b) { varies |= result.values[a] != result.values[b]; });
    if (varies)
      continue;
    result.shape[dimension] = 1;
    result = gathered(result, result.shape, first);
  }
  return result;
}

Field Field::through(AffineMap map) const {
  if (isUniform())
    return values[0];
  SmallVector<int64_t> extents(map.getNumDims(), 1);
  SmallVector<int64_t> strides(map.getNumDims(), 0);
  for (auto [position, extent, stride] :
       llvm::zip_equal(map.getResults(), shape, stridesOf(*this, shape.size()))) {
    if (auto loop = dyn_cast<AffineDimExpr>(position)) {
      extents[loop.getPosition()] = extent;
      strides[loop.getPosition()] = stride;
    }
  }
  return gathered(*this, extents, strides);
}

Field Field::grouped(unsigned dimension, int64_t size) const {
  int64_t groups = llvm::divideCeilSigned(shape[dimension], size);
  Field result(shape, {});
  result.shape[dimension] = groups * size;
  result.values.resize(ShapedType::getNumElements(result.shape));
  walk(shape, computeStrides(shape), computeStrides(result.shape),
       [&](int64_t from, int64_t to) { result.values[to] = values[from]; });
  result.shape[dimension] = size;
  result.shape.insert(result.shape.begin() + dimension, groups);
  return result;
}

Field operator+(const Field &a, const Field &b) { return a.zipped(b, std::plus<>()); }
Field operator*(const Field &a, const Field &b) { return a.zipped(b, std::multiplies<>()); }

Field codesOf(const Field &numbers, const Field &scales, double least, double most) {
  return numbers.zipped(scales, [&](double number, double scale) {
    return scale == 0 ? 0 : std::clamp(std::nearbyint(number / scale), least, most);
  });
}

double relativeError(const Field &exact, const Field &rounded) {
  double error = 0;
  double size = 0;
  for (auto [a, b] : llvm::zip_equal(exact.values, rounded.values)) {
    error += (a - b) * (a - b);
    size += a * a;
  }
  return error == 0 ? 0 : std::sqrt(error / size);
}

} // namespace lockstep::quantize
