#include "compiler/hardware/hls/Arrays.h"

#include "compiler/cxx/Scalars.h"
#include "semantics/ir/dataflow/Directives.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace lockstep::cxx;
using namespace lockstep::dataflow;

namespace lockstep::hardware::hls {

std::string ArrayShape::declarator() const {
  if (computeProduct(extents) == 1)
    return "[1]";
  return subscript(llvm::map_to_vector(extents, Expression::number));
}

std::string ArrayShape::subscript(ArrayRef<Expression> indices) const {
  std::string text;
  for (auto [index, extent] : llvm::zip(indices, extents))
    if (extent != 1)
      text += "[" + index.text + "]";
  return text.empty() ? "[0]" : text;
}

void ArrayShape::partition(Code &code, StringRef variable, ArrayRef<int64_t> factors) const {
  int dimension = 0;
  for (auto [factor, extent] : llvm::zip(factors, extents)) {
    dimension += extent == 1 ? 0 : 1;
    if (extent > 1 && factor > 1)
      code.line("#pragma HLS array_partition variable=" + variable +
                (factor >= extent ? " complete" : " cyclic factor=" + std::to_string(factor)) +
                " dim=" + Twine(dimension));
  }
}

SmallVector<int64_t> partitionFactors(Operation *memory) {
  int64_t rank = cast<MemRefType>(memory->getResult(0).getType()).getRank();
  auto factors = dyn_cast_if_present<DenseI64ArrayAttr>(directiveOf(memory, partitionDirective));
  if (factors && factors.size() == rank)
    return SmallVector<int64_t>(factors.asArrayRef());
  return SmallVector<int64_t>(rank, 1);
}

void bindStorage(Code &code, StringRef variable, StringRef type, Operation *memory) {
  if (std::optional<Storage> storage = storageOf(memory))
    code.line("#pragma HLS bind_storage variable=" + variable + " type=" + type +
              " impl=" + storageNames.at(static_cast<size_t>(*storage)));
}

/// A built-in type where one will do, so that no constructor has to run for each entry.
static Type entryType(Type element) {
  if (isBuiltIn(element) || elementBits(element) > 64)
    return element;
  return IntegerType::get(element.getContext(), 8 * elementBytes(element));
}

Expression fromRom(Type element, const Expression &entry) {
  if (entryType(element) == element)
    return entry;
  std::string type = scalarType(element);
  return call(isa<FloatType>(element) ? "bit_cast<" + type + ">" : type, entry);
}

/// Each row of the innermost dimension starts a line.
static void writeEntries(Code &code, const Tensor &contents) {
  SmallVector<int64_t> extents =
      llvm::filter_to_vector(contents.shape(), [](int64_t extent) { return extent != 1; });
  int64_t length = extents.empty() ? 1 : extents.back();
  SmallVector<int64_t> groups = computeStrides(extents);
  Type type = entryType(contents.type().getElementType());
  auto braces = [&](int64_t position, char brace) {
    return std::string(
        llvm::count_if(groups, [&](int64_t size) { return size > 1 && position % size == 0; }),
        brace);
  };
  for (int64_t first = 0; first < contents.size(); first += length) {
    auto row = llvm::map_to_vector(llvm::seq(first, first + length), [&](int64_t position) {
      return literal(type, contents.bits(position).sext(elementBits(type))).text;
    });
    code.list(braces(first, '{'), row, braces(first + length, '}') + ",");
  }
}

llvm::Error declareRom(Code &code, StringRef variable, memref::GetGlobalOp table,
                       StringRef fileStem, FileTexts &files) {
  constexpr int64_t mostInPlace = 64;
  std::optional<Tensor> contents = contentsOf(table);
  if (!contents || contents->size() == 0)
    return makeProblem(ProblemKind::Unsupported, "HLS C++ needs this constant's data", table);
  ArrayShape shape{llvm::to_vector(contents->shape())};
  code.open("static const " + scalarType(entryType(table.getType().getElementType())) + " " +
            variable + shape.declarator() + " =");
  if (contents->size() <= mostInPlace) {
    writeEntries(code, *contents);
  } else {
    std::string name = (fileStem + "-" + variable + ".inc").str();
    Code entries;
    writeEntries(entries, *contents);
    files["kernels/" + name] = entries.text();
    code.line("#include \"" + name + "\"");
  }
  code.close(";");
  shape.partition(code, variable, partitionFactors(table));
  auto loads = llvm::count_if(table->getUsers(),
                              [](Operation *user) { return MemoryAccess::of(user).has_value(); });
  bindStorage(code, variable, loads > 1 ? "rom_np" : "rom_1p", table);
  return llvm::Error::success();
}

} // namespace lockstep::hardware::hls
