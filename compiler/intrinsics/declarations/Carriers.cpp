#include "compiler/intrinsics/declarations/Carriers.h"

#include "compiler/intrinsics/declarations/Attributes.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using llvm::formatv;

namespace lockstep::intrinsics {

/// With no implementation, a larger tile travels in memory.
static constexpr int64_t largestVector = 64;
/// LLVM takes minutes over longer ones.
static constexpr int64_t largestGivenVector = 4096;
/// Above it, x86 has its segments.
static constexpr int64_t highestSpace = 255;

static int64_t elementsOf(Type type) {
  auto shaped = dyn_cast<ShapedType>(type);
  return !shaped ? 1 : shaped.hasStaticShape() ? shaped.getNumElements() : ShapedType::kDynamic;
}

/// What is wrong with the layout or the space of `type`, if anything.
static std::string faultOf(MemRefType type) {
  auto space = dyn_cast_if_present<IntegerAttr>(type.getMemorySpace());
  if (type.getMemorySpace() && (!space || space.getValue().ugt(highestSpace)))
    return formatv("a memory space is a number from 0 to {0}", highestSpace);
  int64_t offset = 0;
  SmallVector<int64_t> strides;
  if (failed(type.getStridesAndOffset(strides, offset)) ||
      (offset != 0 && ShapedType::isStatic(offset)))
    return "a layout has strides, and an offset of 0 or ?";
  SmallVector<std::pair<int64_t, int64_t>> fixed;
  for (auto [stride, extent] : llvm::zip(strides, type.getShape()))
    if (ShapedType::isStatic(stride) && extent != 1)
      fixed.emplace_back(stride, extent);
  llvm::sort(fixed);
  int64_t span = 1;
  for (auto [stride, extent] : fixed) {
    if (stride < span || stride > largestNumber)
      return "its strides must keep its elements apart";
    span = ShapedType::isDynamic(extent) ? INT64_MAX : span + stride * (extent - 1);
  }
  return {};
}

/// Whether every processor passes it to C as LLVM does.
static bool suitsC(Type carrier) {
  Type element = getElementTypeOrSelf(carrier);
  int64_t bits = element.isIndex() ? 64 : element.getIntOrFloatBitWidth();
  if (auto vector = dyn_cast<VectorType>(carrier))
    return vector.getRank() == 1 && bits >= 8 && bits * vector.getNumElements() == 128;
  return isa<FloatType>(element) ? element.isF32() || element.isF64()
                                 : llvm::is_contained({1, 8, 16, 32, 64}, bits);
}

/// Why `carrier` cannot hold a value of `type`. Empty if it can.
static std::string mismatch(Type type, Type carrier, Declaration::Kind kind) {
  auto buffer = dyn_cast<MemRefType>(carrier);
  auto vector = dyn_cast<VectorType>(carrier);
  if (!buffer && (!vector || vector.isScalable() || vector.getRank() == 0) &&
      !carrier.isIntOrIndexOrFloat())
    return "use a scalar, a fixed-size vector or a memref";
  if (getElementTypeOrSelf(type) != getElementTypeOrSelf(carrier))
    return "the element types differ";
  if (!isa<ShapedType>(type) && (buffer || vector))
    return "a scalar is passed as it is";
  if (buffer && kind == Declaration::Module)
    return "a module's ports are vectors or scalars";
  if (!buffer && (kind == Declaration::C || kind == Declaration::Linked) && !suitsC(carrier))
    return "C takes memrefs, flat vectors of 128 bits, f32, f64 and integers of up to 64 bits";
  if (buffer)
    return buffer.getShape() == cast<ShapedType>(type).getShape() ? faultOf(buffer)
                                                                  : "the shapes differ";
  if (elementsOf(type) != elementsOf(carrier))
    return "the numbers of elements differ";
  return elementsOf(carrier) > largestGivenVector ? "so large a tile needs a memref" : "";
}

/// The memref that the attributes of an argument ask for. Null if they ask for none.
static llvm::Expected<MemRefType> demandedType(const Declaration &declaration, unsigned position) {
  func::FuncOp meaning = declaration.meaning;
  Attribute space = meaning.getArgAttr(position, spaceAttribute);
  Attribute given = meaning.getArgAttr(position, stridesAttribute);
  if (!space && !given && declaration.operands[position].alignment == 1)
    return MemRefType();
  auto tensor = dyn_cast<RankedTensorType>(declaration.operands[position].type);
  auto list = dyn_cast_if_present<ArrayAttr>(given);
  SmallVector<int64_t> strides;
  for (Attribute item : list ? list.getValue() : ArrayRef<Attribute>())
    if (auto number = dyn_cast<IntegerAttr>(item))
      strides.push_back(number.getValue().trySExtValue().value_or(0));
    else if (item == StringAttr::get(meaning.getContext(), "?"))
      strides.push_back(ShapedType::kDynamic);
  if (tensor && !given)
    strides.assign(tensor.getRank(), ShapedType::kDynamic);
  if (!tensor || std::ssize(strides) != tensor.getRank() ||
      (list && list.size() != strides.size()) || (space && !isa<IntegerAttr>(space)))
    return badDeclaration(meaning, formatv("needs, on argument {0}, a tensor, a number for '{1}', "
                                           "and for '{2}' a number or \"?\" for each dimension",
                                           position, spaceAttribute, stridesAttribute));
  auto layout = StridedLayoutAttr::get(meaning.getContext(), ShapedType::kDynamic, strides);
  auto type = MemRefType::get(tensor.getShape(), tensor.getElementType(), layout, space);
  if (std::string fault = faultOf(type); !fault.empty())
    return badDeclaration(meaning,
                          formatv("asks for {0} as argument {1}: {2}", type, position, fault));
  return type;
}

static Type defaultCarrier(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || tensor.getRank() == 0)
    return getElementTypeOrSelf(type);
  if (tensor.hasStaticShape() && tensor.getNumElements() <= largestVector)
    return VectorType::get(tensor.getNumElements(), tensor.getElementType());
  SmallVector<int64_t> strides(tensor.getRank(), ShapedType::kDynamic);
  strides.back() = 1;
  return MemRefType::get(tensor.getShape(), tensor.getElementType(),
                         StridedLayoutAttr::get(type.getContext(), ShapedType::kDynamic, strides));
}

static llvm::Error takeOperand(Declaration &declaration, unsigned position) {
  func::FuncOp function = declaration.implementation;
  Operand &operand = declaration.operands[position];
  operand.carrier = function.getArgumentTypes()[position];
  std::string fault = mismatch(operand.type, operand.carrier, declaration.kind);
  if (!fault.empty())
    return badDeclaration(function, formatv("takes {0} as operand {1}, where '{2}' takes {3}: {4}",
                                            operand.carrier, position, declaration.name,
                                            operand.type, fault));
  auto demanded = demandedType(declaration, position);
  if (!demanded)
    return demanded.takeError();
  auto buffer = dyn_cast<MemRefType>(operand.carrier);
  auto asks = [&](StringRef name) { return declaration.meaning.getArgAttr(position, name); };
  if (*demanded &&
      (!buffer || (asks(spaceAttribute) && buffer.getMemorySpace() != demanded->getMemorySpace()) ||
       (asks(stridesAttribute) &&
        buffer.getStridesAndOffset().first != demanded->getStridesAndOffset().first)))
    return badDeclaration(function,
                          formatv("takes {0} as operand {1}, where '{2}' asks for {3}",
                                  operand.carrier, position, declaration.name, *demanded));
  return llvm::Error::success();
}

/// The operand whose buffer the result overwrites.
static std::optional<unsigned> overwrittenOperand(const Declaration &declaration) {
  std::optional<unsigned> last;
  for (auto [position, operand] : llvm::enumerate(declaration.operands))
    if (operand.type == declaration.resultType() && !operand.load)
      last = position;
  return declaration.accumulator ? declaration.accumulator : last;
}

static llvm::Error takeSignature(Declaration &declaration) {
  func::FuncOp function = declaration.implementation;
  size_t count = declaration.operands.size();
  bool writes = function.getNumResults() == 0;
  if (function.getNumArguments() != count && (!writes || function.getNumArguments() != count + 1))
    return badDeclaration(function, formatv("takes {0} operands, but its meaning '{1}' takes {2}",
                                            function.getNumArguments(), declaration.name, count));
  for (unsigned position : llvm::seq<unsigned>(count))
    if (llvm::Error error = takeOperand(declaration, position))
      return error;
  if (writes)
    declaration.resultArgument =
        function.getNumArguments() > count ? count : overwrittenOperand(declaration);
  if (declaration.resultArgument)
    declaration.resultCarrier = function.getArgumentTypes()[*declaration.resultArgument];
  else if (function.getNumResults() == 1)
    declaration.resultCarrier = function.getResultTypes().front();
  Type carrier = declaration.resultCarrier;
  if (!carrier || isa<MemRefType>(carrier) != writes)
    return badDeclaration(function, "must return one vector or scalar, or else write its result to "
                                    "the accumulator's memref or to one more memref at the end");
  if (std::string fault = mismatch(declaration.resultType(), carrier, declaration.kind);
      !fault.empty())
    return badDeclaration(function, formatv("gives {0}, where '{1}' gives {2}: {3}", carrier,
                                            declaration.name, declaration.resultType(), fault));
  if (std::optional<unsigned> position = declaration.accumulator;
      position && (declaration.operands[*position].carrier != carrier ||
                   (writes && declaration.resultArgument != position)))
    return badDeclaration(function, formatv("must update its accumulator, operand {0}: return the "
                                            "same type, or write to its memref and take no other",
                                            *position));
  declaration.signature = function.getFunctionType();
  return llvm::Error::success();
}

static llvm::Error chooseSignature(Declaration &declaration) {
  SmallVector<Type> arguments;
  for (auto [position, operand] : llvm::enumerate(declaration.operands)) {
    auto demanded = demandedType(declaration, position);
    if (!demanded)
      return demanded.takeError();
    Type loaded = operand.load ? operand.load->resultCarrier : nullptr;
    operand.carrier = *demanded ? *demanded : loaded ? loaded : defaultCarrier(operand.type);
    arguments.push_back(operand.carrier);
  }
  Type &carrier = declaration.resultCarrier;
  if (declaration.accumulator)
    carrier = arguments[*declaration.accumulator];
  else if (!carrier)
    carrier = defaultCarrier(declaration.resultType());
  bool writes = isa<MemRefType>(carrier);
  if (writes)
    declaration.resultArgument = declaration.accumulator.value_or(arguments.size());
  if (writes && !declaration.accumulator)
    arguments.push_back(carrier);
  declaration.signature =
      FunctionType::get(carrier.getContext(), arguments, writes ? TypeRange() : TypeRange(carrier));
  return llvm::Error::success();
}

/// A helper without an implementation gives what its first user takes.
static llvm::Error suitHelpers(const Declaration &user, ArrayRef<Declaration *> declarations) {
  SmallVector<std::pair<const Declaration *, Type>> needs = {{user.reset, user.resultCarrier}};
  for (const Operand &operand : user.operands)
    needs.emplace_back(operand.load, operand.carrier);
  for (auto [helper, carrier] : needs) {
    if (!helper)
      continue;
    Type &given = (*llvm::find(declarations, helper))->resultCarrier;
    if (given && given != carrier)
      return badDeclaration(helper->implementation ? helper->implementation : helper->meaning,
                            formatv("gives {0}, but '{1}' takes that as {2}; use one type for both",
                                    given, user.name, carrier));
    given = carrier;
    if (helper->resultArgument && *helper->resultArgument < helper->operands.size())
      return badDeclaration(helper->implementation,
                            "is a load, so it must write to one more memref at the end");
  }
  return llvm::Error::success();
}

static std::string digestOf(const Declaration &declaration) {
  std::string text = formatv("{0}", declaration.signature);
  llvm::raw_string_ostream os(text);
  OwningOpRef<func::FuncOp> bare = func::FuncOp(declaration.meaning).clone();
  (*bare)->setDiscardableAttrs(ArrayRef<NamedAttribute>());
  bare->removeArgAttrsAttr();
  bare->print(os, OpPrintingFlags().assumeVerified().useLocalScope());
  return llvm::utohexstr(llvm::xxh3_64bits(text), /*LowerCase=*/true);
}

llvm::Error settleCarriers(ArrayRef<Declaration *> declarations) {
  for (Declaration *declaration : declarations)
    if (declaration->implementation)
      if (llvm::Error error = takeSignature(*declaration))
        return error;
  for (bool helpers : {false, true}) {
    for (Declaration *declaration : declarations) {
      if (declaration->isHelper != helpers)
        continue;
      if (!declaration->implementation)
        if (llvm::Error error = chooseSignature(*declaration))
          return error;
      if (llvm::Error error = suitHelpers(*declaration, declarations))
        return error;
      declaration->digest = digestOf(*declaration);
    }
  }
  return llvm::Error::success();
}

} // namespace lockstep::intrinsics
