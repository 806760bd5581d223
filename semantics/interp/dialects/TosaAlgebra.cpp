// Arithmetic on whole arrays, in which the TOSA ops are written.
#include "semantics/interp/Boundary.h"
#include "semantics/interp/dialects/Tosa.h"

using namespace mlir;

namespace lockstep::interp {

Array Array::permuted(ArrayRef<int32_t> order) const {
  Array result = *this;
  for (auto [to, from] : llvm::enumerate(order)) {
    result.sizes[to] = sizes[from];
    result.strides[to] = strides[from];
  }
  return result;
}

Array Array::part(size_t axis, int64_t first, int64_t count) const {
  Array result = *this;
  result.offset += first * strides[axis];
  result.sizes[axis] = count;
  return result;
}

Array Array::reshaped(ArrayRef<int64_t> shape) const {
  Array result = *this;
  result.reshape(shape);
  return result;
}

Array Algebra::operator[](Value operand) const {
  return {viewOf(f, operands.at(operand), operand.getType()),
          storageOf(getElementTypeOrSelf(operand))};
}

Extents Algebra::shape(Value operand) const {
  auto values = operand.getDefiningOp<tosa::ConstShapeOp>().getValues();
  Extents extents(values.getValues<int64_t>());
  extents.resize(cast<tosa::shapeType>(operand.getType()).getRank());
  return extents;
}

Type Algebra::integer(unsigned bits) const {
  return IntegerType::get(f.machine.running->op->getContext(), bits);
}

bool Algebra::require(bool holds, const Twine &message) const {
  if (!holds)
    f.machine.fail(ProblemKind::Undefined, message);
  return !failed();
}

Array Algebra::zeros(ArrayRef<int64_t> sizes, Type element) const {
  return {f.machine.allocate(sizes, bytesOf(element), 0), element};
}

Array Algebra::constant(Attribute value, Type element) const {
  Array result = zeros({}, element);
  if (!failed())
    require(writeConstant(value, {result.buffer->lanes().data, size_t(result.elementBytes)}),
            "an attribute has another type than the elements");
  return result;
}

Array Algebra::number(int64_t value, Type element) const {
  if (isa<FloatType>(element))
    return constant(FloatAttr::get(element, double(value)), element);
  APInt bits = APInt(64, value).sextOrTrunc(element.getIntOrFloatBitWidth());
  return constant(IntegerAttr::get(element, bits), element);
}

Array Algebra::list(ArrayRef<int64_t> values) const {
  Array result = zeros(std::ssize(values), integer(64));
  if (!failed())
    llvm::copy(values, reinterpret_cast<int64_t *>(result.buffer->lanes().data));
  return result;
}

std::vector<int64_t> Algebra::indices(const Array &x) const {
  Array wide = rowMajor(convert(x, integer(64)));
  if (failed())
    return {};
  Lanes lanes = wide.buffer->lanes();
  if (Mark mark = firstMark(lanes.marks, wide.buffer->size()))
    f.machine.failUndefined(mark, "an address");
  const auto *first = reinterpret_cast<const int64_t *>(lanes.data);
  return {first, first + elementCount(wide.sizes)};
}

Array Algebra::rowMajor(const Array &x) const {
  if (failed())
    return zeros(x.sizes, x.element);
  bool isAlready = x.firstByte() == 0 && x.strides == rowMajorStrides(x.sizes) &&
                   x.buffer->size() == elementCount(x.sizes) * x.elementBytes;
  return isAlready ? x : Array{f.copyOf(x), x.element};
}

Array Algebra::broadcast(Array x, ArrayRef<int64_t> sizes) const {
  while (x.sizes.size() < sizes.size()) {
    x.sizes.insert(x.sizes.begin(), 1);
    x.strides.insert(x.strides.begin(), 0);
  }
  for (auto [size, stride, wanted] : llvm::zip(x.sizes, x.strides, sizes))
    if (size == 1 && wanted != 1)
      std::tie(size, stride) = std::pair(wanted, 0);
  checkShape(f.machine, x.sizes, sizes);
  return x;
}

Array Algebra::take(const Array &x, size_t axis, ArrayRef<int64_t> positions) const {
  Extents sizes = x.sizes;
  sizes[axis] = std::ssize(positions);
  Array result = zeros(sizes, x.element);
  for (auto [to, from] : llvm::enumerate(positions))
    if (!failed() && f.machine.checkRange(from, 1, 1, x.sizes[axis], axis))
      copy(result.part(axis, int64_t(to)), x.part(axis, from));
  return result;
}

Array Algebra::compute(StringRef name, Type result, ArrayRef<Array> from, unsigned outcomes) const {
  Extents sizes;
  for (const Array &x : from) {
    sizes.insert(sizes.begin(), std::max(sizes.size(), x.sizes.size()) - sizes.size(), 1);
    for (auto [size, own] : llvm::zip(llvm::reverse(sizes), llvm::reverse(x.sizes)))
      size = size == 1 ? own : size;
  }
  auto formats = llvm::map_to_vector<3>(from, [](const Array &x) { return Format::of(x.element); });
  std::optional<Arithmetic> operation =
      Arithmetic::find(name, Format::of(result), formats, outcomes);
  auto views = llvm::map_to_vector<3>(
      from, [&](const Array &x) -> View { return rowMajor(broadcast(x, sizes)); });
  if (!operation) {
    f.machine.fail(ProblemKind::Unsupported,
                   "the interpreter has no '" + name + "' on these types");
    return zeros(sizes, result);
  }
  operation->poison = poison;
  return {computeTensor(f, *operation, views), result};
}

Array Algebra::compute(StringRef name, ArrayRef<Array> from) const {
  return compute(name, from.back().element, from);
}

Array Algebra::add(const Array &x, const Array &y) const {
  return compute(x.isFloat() ? "addf" : "addi", {x, y});
}

Array Algebra::subtract(const Array &x, const Array &y) const {
  return compute(x.isFloat() ? "subf" : "subi", {x, y});
}

Array Algebra::multiply(const Array &x, const Array &y) const {
  return compute(x.isFloat() ? "mulf" : "muli", {x, y});
}

Array Algebra::compare(const Array &x, unsigned outcomes, const Array &y) const {
  bool isSigned = !x.isFloat() && !x.element.isUnsignedInteger();
  return compute(x.isFloat() ? "cmpf" : "cmpi", integer(1), {x, y},
                 outcomes | (isSigned ? AsSigned : 0));
}

Array Algebra::select(const Array &condition, const Array &x, const Array &y) const {
  return compute("select", {condition, x, y});
}

Array Algebra::convert(const Array &x, Type element, bool isUnsigned) const {
  if (x.element == element)
    return x;
  isUnsigned |= x.element.isUnsignedInteger() || x.element.isInteger(1);
  if (x.isFloat())
    return compute("truncf", element, x);
  if (isa<FloatType>(element))
    return compute(isUnsigned ? "uitofp" : "sitofp", element, x);
  if (element.getIntOrFloatBitWidth() <= x.element.getIntOrFloatBitWidth())
    return compute("trunci", element, x);
  return compute(isUnsigned ? "extui" : "extsi", element, x);
}

Array Algebra::clip(const Array &x, Type element, bool isUnsigned) const {
  unsigned bits = element.getIntOrFloatBitWidth();
  Array least = number(isUnsigned ? 0 : llvm::minIntN(bits), x.element);
  Array most = number(isUnsigned ? int64_t(llvm::maxUIntN(bits)) : llvm::maxIntN(bits), x.element);
  return convert(compute("minsi", {compute("maxsi", {x, least}), most}), element);
}

Array Algebra::onlyIf(const Array &condition, const Array &x) const {
  return select(condition, x, {f.machine.allocate({}, x.elementBytes, poison), x.element});
}

Array Algebra::scale(const Array &value, const Array &multiplier, const Array &shift,
                     bool roundsTwice) const {
  Type wide = integer(64);
  auto n = [&](int64_t value) { return number(value, wide); };
  Array x = convert(value, wide);
  Array places = convert(shift, wide);
  Array round = compute("shli", {n(1), subtract(places, n(1))});
  if (roundsTwice) {
    Array outward = select(compare(x, Less, n(0)), n(-(1 << 30)), n(1 << 30));
    round = add(round, select(compare(places, Greater, n(31)), outward, n(0)));
  }
  return compute("shrsi", {add(multiply(x, convert(multiplier, wide)), round), places});
}

StringRef extremumName(Type element, bool greatest, tosa::NanPropagationMode nan) {
  if (element.isUnsignedInteger())
    return greatest ? "maxui" : "minui";
  if (!isa<FloatType>(element))
    return greatest ? "maxsi" : "minsi";
  if (nan == tosa::NanPropagationMode::IGNORE)
    return greatest ? "maxnumf" : "minnumf";
  return greatest ? "maximumf" : "minimumf";
}

void addTosaRule(OpTable &table, StringRef name,
                 std::function<Array(const Algebra &, Operation *)> rule) {
  table.add(name, [rule = std::move(rule)](Decoder &d, Operation *op) {
    Algebra::Operands operands;
    for (Value operand : op->getOperands()) {
      if (isa<UnrankedTensorType>(operand.getType()))
        return d.unsupported("an operand has no rank; apply 'tosa-infer-shapes' first");
      if (isa<tosa::shapeType>(operand.getType()) && !operand.getDefiningOp<tosa::ConstShapeOp>())
        return d.unsupported("a shape does not come from 'tosa.const_shape'");
      operands[operand] = d.reg(operand);
    }
    d.emit([rule, op, operands, to = d.reg(op->getResult(0)), poison = d.mark()](Frame &f) {
      Algebra a(f, operands, poison);
      Array result = a.rowMajor(rule(a, op));
      Type type = op->getResult(0).getType();
      a.require(result.elementBytes == elementBytesOf(type), "the result has another element type");
      if (!isa<UnrankedTensorType>(type))
        checkShape(f.machine, result.sizes, shapeOf(type));
      if (to.isView)
        f.view(to) = std::move(static_cast<View &>(result));
      else if (!a.failed())
        f.set(to, result.buffer->lanes());
    });
  });
}

} // namespace lockstep::interp
