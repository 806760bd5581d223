#include "golden/Elements.h"

#include "llvm/ADT/StringExtras.h"

#include <array>
#include <charconv>

namespace lockstep {

const llvm::fltSemantics &semanticsOf(mlir::Type type) {
  return llvm::cast<mlir::FloatType>(type).getFloatSemantics();
}

bool holdsFloats(const Tensor &tensor) { return llvm::isa<mlir::FloatType>(tensor.elementType()); }

static llvm::APFloat converted(llvm::APFloat value, const llvm::fltSemantics &semantics) {
  bool losesInformation = false;
  value.convert(semantics, llvm::APFloat::rmNearestTiesToEven, &losesInformation);
  return value;
}

double floatAt(const Tensor &tensor, int64_t position) {
  llvm::APInt bits = tensor.bits(position);
  if (tensor.elementType().isF32())
    return bits.bitsToFloat();
  if (tensor.elementType().isF64())
    return bits.bitsToDouble();
  return converted({semanticsOf(tensor.elementType()), bits}, llvm::APFloat::IEEEdouble())
      .convertToDouble();
}

void setFloat(Tensor &tensor, int64_t position, double value) {
  const llvm::fltSemantics &semantics = semanticsOf(tensor.elementType());
  if (!llvm::APFloat::semanticsHasSignedRepr(semantics))
    value = std::abs(value);
  tensor.setBits(position, converted(llvm::APFloat(value), semantics).bitcastToAPInt());
}

static bool readsAsSigned(mlir::Type type) {
  return !type.isUnsignedInteger() && !type.isInteger(1);
}

template <typename T>
static llvm::ArrayRef<T> viewAs(const Tensor &tensor) {
  return {reinterpret_cast<const T *>(tensor.bytes().data()), static_cast<size_t>(tensor.size())};
}

llvm::ArrayRef<float> valuesOfHalfFloat(mlir::Type type) {
  auto tabulate = [](const llvm::fltSemantics &semantics) {
    std::vector<float> values(1 << 16);
    for (auto [bits, value] : llvm::enumerate(values))
      value = llvm::APFloat(semantics, llvm::APInt(16, bits)).convertToFloat();
    return values;
  };
  if (type.isBF16()) {
    static const std::vector<float> values = tabulate(llvm::APFloat::BFloat());
    return values;
  }
  static const std::vector<float> values = tabulate(llvm::APFloat::IEEEhalf());
  return values;
}

std::vector<double> numbersOf(const Tensor &tensor) {
  mlir::Type type = tensor.elementType();
  if (type.isF64())
    return viewAs<double>(tensor);
  if (type.isF32())
    return {viewAs<float>(tensor).begin(), viewAs<float>(tensor).end()};
  std::vector<double> numbers(tensor.size());
  if (holdsFloats(tensor) && elementBits(type) == 16) {
    llvm::transform(viewAs<uint16_t>(tensor), numbers.begin(),
                    [values = valuesOfHalfFloat(type)](uint16_t bits) { return values[bits]; });
    return numbers;
  }
  for (auto [position, number] : llvm::enumerate(numbers))
    number = holdsFloats(tensor) ? floatAt(tensor, position)
                                 : tensor.bits(position).roundToDouble(readsAsSigned(type));
  return numbers;
}

Tensor tensorOf(mlir::RankedTensorType type, llvm::ArrayRef<double> numbers) {
  Tensor tensor(type);
  uint8_t *bytes = tensor.mutableBytes().data();
  if (type.getElementType().isF64())
    llvm::copy(numbers, reinterpret_cast<double *>(bytes));
  else if (type.getElementType().isF32())
    llvm::copy(numbers, reinterpret_cast<float *>(bytes));
  else
    for (auto [position, number] : llvm::enumerate(numbers))
      setFloat(tensor, position, number);
  return tensor;
}

double typicalMagnitude(llvm::ArrayRef<double> numbers) {
  double sum = 0;
  double count = 0;
  for (double number : numbers) {
    if (std::isfinite(number)) {
      sum += std::abs(number);
      ++count;
    }
  }
  return sum / std::max(count, 1.0);
}

std::vector<double> scalesOf(llvm::ArrayRef<double> numbers) {
  double typical = typicalMagnitude(numbers);
  std::vector<double> scales;
  for (double number : numbers)
    scales.push_back(std::isfinite(number) ? std::max(std::abs(number), typical) : typical);
  return scales;
}

std::string elementText(const Tensor &tensor, int64_t position) {
  mlir::Type type = tensor.elementType();
  if (!holdsFloats(tensor))
    return llvm::toString(tensor.bits(position), 10, readsAsSigned(type));
  double value = floatAt(tensor, position);
  if (std::isnan(value))
    return "nan";
  std::array<char, 32> text{};
  char *end = elementBits(type) <= 32
                  ? std::to_chars(text.begin(), text.end(), static_cast<float>(value)).ptr
                  : std::to_chars(text.begin(), text.end(), value).ptr;
  return {text.data(), end};
}

std::vector<int64_t> indicesOf(const Tensor &tensor, int64_t position) {
  std::vector<int64_t> indices = tensor.shape();
  for (int64_t &index : llvm::reverse(indices)) {
    int64_t extent = index;
    index = position % extent;
    position /= extent;
  }
  return indices;
}

} // namespace lockstep
