#include "semantics/ir/Sizes.h"

#include "semantics/ir/Json.h"
#include "semantics/ir/Problem.h"

using namespace mlir;

namespace lockstep {

namespace json = llvm::json;
using Extent = RunTimeSizes::Extent;
using Shape = RunTimeSizes::Shape;

/// Sizes travel as i32, and a sum of their multiples must not overflow.
static constexpr int64_t largestNumber = 1 << 24;

std::optional<size_t> Extent::size() const {
  const auto *found = llvm::find_if(factors, [](int64_t factor) { return factor != 0; });
  return found == factors.end() ? std::nullopt : std::optional(found - factors.begin());
}

int64_t Extent::at(ArrayRef<int64_t> values) const {
  int64_t sum = constant;
  for (auto [factor, value] : llvm::zip(factors, values))
    sum += factor * value;
  return sum;
}

SmallVector<int64_t> RunTimeSizes::shapeAt(const Shape &shape, ArrayRef<int64_t> values) {
  return llvm::map_to_vector(shape, [&](const Extent &extent) { return extent.at(values); });
}

static std::optional<size_t> findSize(const RunTimeSizes &all, StringRef name) {
  auto found = llvm::find_if(all.sizes, [&](const auto &size) { return size.name == name; });
  return found == all.sizes.end() ? std::nullopt : std::optional(found - all.sizes.begin());
}

static bool isValid(const RunTimeSizes::Size &size) {
  return size.least >= 0 && size.most >= std::max<int64_t>(1, size.least) &&
         size.most <= largestNumber && json::isUTF8(size.name);
}

/// Whether each extent of an input is a constant or one size, and each size is one's.
static bool inputsTellSizes(const RunTimeSizes &all) {
  llvm::SmallBitVector told(all.sizes.size());
  for (const Shape &shape : all.inputs)
    for (const Extent &extent : shape) {
      std::optional<size_t> size = extent.size();
      if (size && (extent.constant != 0 || extent.factors[*size] != 1 ||
                   llvm::count(extent.factors, 0) + 1 != std::ssize(all.sizes)))
        return false;
      if (size)
        told.set(*size);
    }
  return told.all();
}

static std::optional<RunTimeSizes::Size> readBounds(NamedAttribute entry) {
  auto number = [](Attribute value) -> int64_t {
    auto integer = dyn_cast<IntegerAttr>(value);
    return integer ? integer.getValue().trySExtValue().value_or(-1) : -1;
  };
  RunTimeSizes::Size size{entry.getName().str(), 1, number(entry.getValue())};
  if (auto both = dyn_cast<ArrayAttr>(entry.getValue()); both && both.size() == 2)
    std::tie(size.least, size.most) = std::pair(number(both[0]), number(both[1]));
  return isValid(size) ? std::optional(size) : std::nullopt;
}

static std::optional<Shape> readDims(FunctionOpInterface entry, BlockArgument argument,
                                     const RunTimeSizes &all) {
  auto listed = entry.getArgAttrOfType<ArrayAttr>(argument.getArgNumber(), dimsAttribute);
  ArrayRef<Attribute> names = listed ? listed.getValue() : ArrayRef<Attribute>();
  auto type = dyn_cast<ShapedType>(argument.getType());
  Shape shape;
  for (int64_t extent : type &&type.hasRank() ? type.getShape() : ArrayRef<int64_t>()) {
    shape.push_back({std::max<int64_t>(0, extent), RunTimeSizes::Values(all.sizes.size(), 0)});
    if (ShapedType::isStatic(extent))
      continue;
    auto name = names.empty() ? nullptr : dyn_cast<StringAttr>(names.consume_front());
    std::optional<size_t> size = name ? findSize(all, name) : std::nullopt;
    if (!size)
      return std::nullopt;
    shape.back().factors[*size] = 1;
  }
  return names.empty() ? std::optional(shape) : std::nullopt;
}

static llvm::Expected<RunTimeSizes> readDeclaration(FunctionOpInterface entry) {
  auto refuse = [&](const Twine &cause) {
    return makeProblem(ProblemKind::BadInput, cause, entry);
  };
  RunTimeSizes all;
  auto declared = entry->getAttrOfType<DictionaryAttr>(sizesAttribute);
  for (NamedAttribute each : declared ? declared.getValue() : ArrayRef<NamedAttribute>())
    if (std::optional<RunTimeSizes::Size> size = readBounds(each))
      all.sizes.push_back(*size);
  if (all.sizes.empty() || all.sizes.size() != declared.size())
    return refuse("'" + sizesAttribute +
                  "' needs each size's most, or its least and most, from 0 to " +
                  Twine(largestNumber) + ", as in {tokens = 8, context = [0, 63]}");
  for (BlockArgument argument : entry.getArguments()) {
    std::optional<Shape> shape = readDims(entry, argument, all);
    if (!shape)
      return refuse("argument " + Twine(argument.getArgNumber()) +
                    " needs a declared size for each '?', as in {" + dimsAttribute + " = [\"" +
                    all.sizes.front().name + "\"]}");
    all.inputs.push_back(*shape);
  }
  if (!inputsTellSizes(all))
    return refuse("each size needs to be in some argument's '" + dimsAttribute + "'");
  return all;
}

llvm::Expected<RunTimeSizes> RunTimeSizes::of(FunctionOpInterface entry) {
  Operation *module = entry->getParentOp();
  auto recorded = module ? module->getAttrOfType<StringAttr>(paddedAttribute) : nullptr;
  if (!recorded)
    return entry->hasAttr(sizesAttribute) ? readDeclaration(entry) : RunTimeSizes();
  auto json = parseJson(recorded, paddedAttribute);
  return json ? fromJson(*json, paddedAttribute) : json.takeError();
}

static std::optional<Extent> readExtent(const json::Value &value, const RunTimeSizes &all) {
  const json::Object *fields = value.getAsObject();
  const json::Object *times = fields ? fields->getObject("times") : nullptr;
  std::optional<int64_t> constant = times ? fields->getInteger("plus") : value.getAsInteger();
  if (!constant || !llvm::isInt<32>(*constant))
    return std::nullopt;
  Extent extent{*constant, RunTimeSizes::Values(all.sizes.size(), 0)};
  for (const auto &[name, number] : times ? *times : json::Object()) {
    std::optional<size_t> size = findSize(all, name);
    std::optional<int64_t> factor = number.getAsInteger();
    if (!size || !factor || !llvm::isInt<32>(*factor))
      return std::nullopt;
    extent.factors[*size] = *factor;
  }
  return extent;
}

static bool readShapes(const json::Array *listed, const RunTimeSizes &all,
                       std::vector<Shape> &shapes) {
  return listed && llvm::all_of(*listed, [&](const json::Value &extents) {
           Shape &shape = shapes.emplace_back();
           return extents.getAsArray() &&
                  llvm::all_of(*extents.getAsArray(), [&](const json::Value &value) {
                    std::optional<Extent> extent = readExtent(value, all);
                    shape.push_back(extent.value_or(Extent()));
                    return extent.has_value();
                  });
         });
}

llvm::Expected<RunTimeSizes> RunTimeSizes::fromJson(const json::Value &json, StringRef place) {
  RunTimeSizes all{.isPadded = true};
  const json::Object *fields = json.getAsObject();
  const json::Array *bounds = fields ? fields->getArray("bounds") : nullptr;
  auto readSize = [&](const json::Value &value) {
    json::Path::Root root;
    json::ObjectMapper own(value, root);
    Size &size = all.sizes.emplace_back(Size{});
    return own && own.map("name", size.name) && own.map("least", size.least) &&
           own.map("most", size.most) && isValid(size);
  };
  if (!bounds || fields->getInteger("format") != format || !llvm::all_of(*bounds, readSize) ||
      !readShapes(fields->getArray("inputs"), all, all.inputs) ||
      !readShapes(fields->getArray("outputs"), all, all.outputs) || !inputsTellSizes(all))
    return makeProblem(ProblemKind::BadInput,
                       "the run-time sizes are not in format " + Twine(format), place);
  return all;
}

json::Value RunTimeSizes::toJson() const {
  auto writeExtent = [&](const Extent &extent) -> json::Value {
    json::Object times;
    for (auto [size, factor] : llvm::zip(sizes, extent.factors))
      if (factor != 0)
        times[size.name] = factor;
    if (times.empty())
      return extent.constant;
    return json::Object{{"times", std::move(times)}, {"plus", extent.constant}};
  };
  auto writeShape = [&](const Shape &shape) -> json::Value {
    return json::Array(llvm::map_range(shape, writeExtent));
  };
  json::Array bounds;
  for (const Size &size : sizes)
    bounds.push_back(json::Object{{"name", size.name}, {"least", size.least}, {"most", size.most}});
  return json::Object{{"format", format},
                      {"bounds", std::move(bounds)},
                      {"inputs", json::Array(llvm::map_range(inputs, writeShape))},
                      {"outputs", json::Array(llvm::map_range(outputs, writeShape))}};
}

static llvm::Error checkBounds(const RunTimeSizes::Size &size, int64_t value, const Twine &source) {
  if (value >= size.least && value <= size.most)
    return llvm::Error::success();
  return makeProblem(ProblemKind::BadInput,
                     llvm::formatv("{0} makes the size '{1}' {2}, and the program takes {3} to {4}",
                                   source.str(), size.name, value, size.least, size.most));
}

llvm::Expected<std::vector<std::optional<int64_t>>>
RunTimeSizes::parseSettings(ArrayRef<std::string> settings) const {
  std::vector<std::optional<int64_t>> values(sizes.size());
  for (StringRef setting : settings) {
    auto [name, text] = setting.rsplit('=');
    std::optional<size_t> size = findSize(*this, name);
    int64_t value = 0;
    if (!size || text.getAsInteger(10, value)) {
      auto names = llvm::map_range(sizes, [](const Size &each) { return "'" + each.name + "'"; });
      return makeProblem(ProblemKind::BadInput,
                         "'--size " + setting + "' needs a run-time size, '=' and a number; the " +
                             "program has " + (sizes.empty() ? "none" : llvm::join(names, ", ")));
    }
    if (llvm::Error error = checkBounds(sizes[*size], value, "'--size " + setting + "'"))
      return error;
    if (values[*size].value_or(value) != value)
      return makeProblem(ProblemKind::BadInput, "'--size' gives '" + name + "' two values");
    values[*size] = value;
  }
  return values;
}

llvm::Error RunTimeSizes::learn(size_t input, ArrayRef<int64_t> shape,
                                MutableArrayRef<std::optional<int64_t>> known) const {
  for (auto [extent, value] : llvm::zip(inputs[input], shape)) {
    std::optional<size_t> size = extent.size();
    if (!size || ShapedType::isDynamic(value))
      continue;
    if (llvm::Error error = checkBounds(sizes[*size], value, "input " + Twine(input)))
      return error;
    if (int64_t earlier = known[*size].value_or(value); earlier != value)
      return makeProblem(
          ProblemKind::BadInput,
          llvm::formatv("input {0} makes the size '{1}' {2}, and elsewhere it is {3}", input,
                        sizes[*size].name, value, earlier));
    known[*size] = value;
  }
  return llvm::Error::success();
}

llvm::Expected<RunTimeSizes::Values> RunTimeSizes::measure(ArrayRef<Tensor> tensors) const {
  std::vector<std::optional<int64_t>> known(sizes.size());
  for (auto [input, tensor] : llvm::enumerate(tensors.take_front(inputs.size())))
    if (llvm::Error error = learn(input, tensor.shape(), known))
      return error;
  return llvm::map_to_vector(known, [](std::optional<int64_t> value) { return value.value_or(0); });
}

/// With zeros where it grows. Both have the same rank.
static Tensor resized(const Tensor &tensor, ArrayRef<int64_t> shape) {
  if (tensor.shape() == shape || tensor.shape().size() != shape.size())
    return tensor;
  Tensor result(tensor.type().clone(shape));
  SmallVector<int64_t> box;
  for (auto [before, after] : llvm::zip(tensor.shape(), shape))
    box.push_back(std::min(before, after));
  if (llvm::is_contained(box, 0))
    return result;
  int64_t bytes = elementBytes(tensor.elementType());
  int64_t row = std::exchange(box.back(), 1) * bytes;
  SmallVector<int64_t> inBox = computeStrides(box);
  SmallVector<int64_t> from = computeStrides(tensor.shape());
  SmallVector<int64_t> to = computeStrides(shape);
  for (int64_t number : llvm::seq(computeProduct(box))) {
    SmallVector<int64_t> start = delinearize(number, inBox);
    std::copy_n(&tensor.bytes()[linearize(start, from) * bytes], row,
                &result.mutableBytes()[linearize(start, to) * bytes]);
  }
  return result;
}

std::vector<Tensor> RunTimeSizes::pad(ArrayRef<Tensor> tensors, ArrayRef<int64_t> values) const {
  Values most = llvm::map_to_vector(sizes, [](const Size &size) { return size.most; });
  std::vector<Tensor> padded;
  for (auto [tensor, shape] : llvm::zip(tensors, inputs))
    padded.push_back(resized(tensor, shapeAt(shape, most)));
  for (int64_t value : values) {
    Type i32 = IntegerType::get(tensors.front().type().getContext(), 32);
    padded.emplace_back(RankedTensorType::get({}, i32)).setBits(0, APInt(32, value));
  }
  return padded;
}

void RunTimeSizes::crop(MutableArrayRef<Tensor> tensors, ArrayRef<int64_t> values) const {
  for (auto [tensor, shape] : llvm::zip(tensors, outputs)) {
    SmallVector<int64_t> real = shapeAt(shape, values);
    for (auto [extent, most] : llvm::zip(real, tensor.shape()))
      extent = std::clamp<int64_t>(extent, 0, most);
    tensor = resized(tensor, real);
  }
}

Signature RunTimeSizes::outside(Signature own) const {
  if (!isPadded)
    return own;
  auto open = [](MutableArrayRef<RankedTensorType> types, ArrayRef<Shape> shapes) {
    for (auto [type, shape] : llvm::zip(types, shapes))
      type = type.clone(llvm::map_to_vector(shape, [](const Extent &extent) {
        return extent.size() ? ShapedType::kDynamic : extent.constant;
      }));
  };
  own.inputs.truncate(std::min(own.inputs.size(), inputs.size()));
  open(own.inputs, inputs);
  open(own.outputs, outputs);
  return own;
}

} // namespace lockstep
