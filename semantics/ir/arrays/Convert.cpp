// From a file's order and element type to a tensor's.
#include "semantics/ir/arrays/StoredArray.h"

#include "llvm/ADT/APSInt.h"

using namespace mlir;
using llvm::APSInt;

namespace lockstep {

/// Whether the stored bits are the element's.
static bool isSameType(const StoredType &type, Type element) {
  StoredType needed = StoredType::of(element);
  if (type.width != needed.width)
    return false;
  if (auto real = dyn_cast<FloatType>(element); real && type.kind == 'f')
    return type.semantics == &real.getFloatSemantics();
  // A signless integer is its bits, so either of NumPy's readings of them will do.
  return type.kind == needed.kind ||
         (type.kind == 'u' && needed.kind == 'i' && element.isSignlessIntOrIndex());
}

bool isConvertible(const StoredType &type, Type element) {
  return isSameType(type, element) || type.semantics ||
         (StringRef("biu").contains(type.kind) && type.width <= 8);
}

/// Row-major and little-endian.
static void reorder(const StoredArray &array, StringRef values, uint8_t *target) {
  int64_t width = array.type.width;
  if (!array.fortranOrder && !array.bigEndian) {
    llvm::copy(values.bytes(), target);
    return;
  }
  for (int64_t position = 0; position < std::ssize(values) / width; ++position, target += width) {
    int64_t source = position;
    if (array.fortranOrder) {
      source = 0;
      int64_t rest = position;
      for (int64_t extent : llvm::reverse(array.shape)) {
        source = (source * extent) + (rest % extent);
        rest /= extent;
      }
    }
    llvm::copy(values.substr(source * width, width).bytes(), target);
    if (array.bigEndian)
      std::reverse(target, target + width);
  }
}

namespace {

struct Converted {
  APInt bits;
  bool exact = true;
};

} // namespace

static Converted convertFloat(APFloat value, Type element) {
  if (auto real = dyn_cast<FloatType>(element)) {
    const llvm::fltSemantics &semantics = real.getFloatSemantics();
    bool isNaN = value.isNaN();
    // APFloat must not be asked for a value that the format has no code for.
    if ((isNaN && !APFloat::semanticsHasNaN(semantics)) ||
        (value.isNegative() && !APFloat::semanticsHasSignedRepr(semantics)))
      return {APInt::getZero(real.getWidth()), false};
    if (value.isInfinity() && !APFloat::semanticsHasNaN(semantics))
      return {APFloat::getLargest(semantics, value.isNegative()).bitcastToAPInt(), false};
    bool loses = false;
    APFloat::opStatus status = value.convert(semantics, APFloat::rmNearestTiesToEven, &loses);
    return {value.bitcastToAPInt(), isNaN || (!loses && status == APFloat::opOK)};
  }
  if (element.isInteger(1))
    return {APInt(1, value.isZero() ? 0 : 1), value.isZero() || value.isExactlyValue(1)};
  APSInt whole(elementBits(element), element.isUnsignedInteger());
  bool exact = false;
  value.convertToInteger(whole, APFloat::rmTowardZero, &exact);
  return {whole, exact || value.isZero()};
}

static Converted convertInteger(const APSInt &value, Type element) {
  if (isa<FloatType>(element)) {
    APFloat real(APFloat::IEEEquad());
    real.convertFromAPInt(value, value.isSigned(), APFloat::rmNearestTiesToEven);
    return convertFloat(real, element);
  }
  if (element.isInteger(1))
    return {APInt(1, value.isZero() ? 0 : 1), value.ule(1)};
  // A signless element is read as the file's type is.
  bool isUnsigned =
      element.isSignlessIntOrIndex() ? value.isUnsigned() : element.isUnsignedInteger();
  APSInt result(value.extOrTrunc(elementBits(element)), isUnsigned);
  return {result, APSInt::isSameValue(result, value)};
}

static std::string valueText(const StoredType &type, const APInt &bits) {
  if (!type.semantics)
    return llvm::toString(bits, 10, type.kind == 'i');
  SmallString<32> text;
  APFloat(*type.semantics, bits).toString(text);
  return std::string(text);
}

llvm::Error convertValues(const StoredArray &array, StringRef values, bool cast, StringRef path,
                          Tensor &tensor) {
  const StoredType &type = array.type;
  Type element = tensor.elementType();
  unsigned bits = elementBits(element);
  bool same = isSameType(type, element);
  if (same && (bits == 8 * type.width || !element.isInteger())) {
    reorder(array, values, tensor.mutableBytes().data());
    tensor.clearUnusedBits();
    return llvm::Error::success();
  }

  // NumPy has no bf16 or f8, so people keep their bits in integers.
  bool mayBeBits = !type.semantics && isa<FloatType>(element) &&
                   StoredType::of(element).kind == 'V' && type.width == elementBytes(element);
  std::vector<uint8_t> ordered(values.size());
  reorder(array, values, ordered.data());
  for (int64_t position = 0, size = tensor.size(); position < size; ++position) {
    APInt stored(8 * type.width, 0);
    llvm::LoadIntFromMemory(stored, &ordered[position * type.width], type.width);
    Converted converted;
    if (same)
      converted = {stored.trunc(bits), stored.isIntN(bits) || stored.isSignedIntN(bits)};
    else if (type.semantics)
      converted = convertFloat({*type.semantics, stored}, element);
    else
      converted = convertInteger(APSInt(stored, type.kind != 'i'), element);
    if (!converted.exact && !cast)
      return makeProblem(
          ProblemKind::BadInput,
          llvm::formatv(
              "holds {0}, and the program needs values that fit {1}{2}, "
              "found {3} at position {4}; save that type, or add --cast "
              "to let values change{5}",
              type.name, element,
              same || StoredType::of(element).kind == 'V'
                  ? ""
                  : " (" + StoredType::of(element).name + ")",
              valueText(type, stored), position,
              mayBeBits ? ". If these are bit patterns, save them as raw records, with .view('V" +
                              std::to_string(type.width) + "')"
                        : ""),
          path);
    tensor.setBits(position, converted.bits);
  }
  return llvm::Error::success();
}

} // namespace lockstep
