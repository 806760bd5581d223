#include "compiler/cpu/kernels/PackedWeights.h"

#include "llvm/Support/xxhash.h"

#include <cstring>

using namespace mlir;

namespace lockstep::cpu {

Value PackedWeights::constantOf(const Nest &nest, const ConstantTable &table, Tensor value) {
  OpBuilder builder(nest.group.root);
  llvm::XXH128_hash_t hash = llvm::xxh3_128bits(value.bytes());
  TypedAttr &attribute = known[{value.type(), {hash.low64, hash.high64}}];
  if (attribute)
    return arith::ConstantOp::create(builder, nest.group.root->getLoc(), attribute);
  Value made = table.createLike(builder, nest.group.root->getLoc(), "packed", std::move(value));
  attribute = made.getDefiningOp<arith::ConstantOp>().getValue();
  return made;
}

Value PackedWeights::panelsOf(const Nest &nest, int64_t width, Type element) {
  const ConstantTable &table = *nest.weights;
  ConstantTable::Offsets batch = table.offsetsOf(nest.batch());
  ConstantTable::Offsets terms = table.offsetsOf(nest.terms());
  ConstantTable::Offsets columns = table.offsetsOf(nest.column);
  columns.resize(llvm::alignTo(columns.size(), width), columns.back());
  Tensor packed(
      RankedTensorType::get({std::ssize(batch), std::ssize(columns) / width,
                             std::ssize(terms) / nest.termsPerStep, width * nest.termsPerStep},
                            element));
  int64_t bytes = elementBytes(element);
  uint8_t *to = packed.mutableBytes().data();
  auto put = [&](int64_t offset) {
    // An instruction may take the bytes as wider integers.
    int64_t wide = nest.product ? table.integerAt(offset, nest.product->hasSignedWeights) : 0;
    std::memcpy(to, nest.product ? static_cast<const void *>(&wide) : table.at(offset), bytes);
    to += bytes;
  };
  for (int64_t start : batch)
    for (size_t panel = 0; panel < columns.size(); panel += width)
      for (size_t step = 0; step < terms.size(); step += nest.termsPerStep)
        for (int64_t column : ArrayRef(columns).slice(panel, width))
          for (int64_t term : ArrayRef(terms).slice(step, nest.termsPerStep))
            put(start + column + term);
  return constantOf(nest, table, std::move(packed));
}

void PackedWeights::reorderGathered(Nest &nest) {
  const Ranges &loops = nest.group.loops;
  for (auto [position, input] : llvm::enumerate(nest.group.inputs)) {
    if (nest.terms().empty() || nest.panelInput == position || !input.dependsOn(nest.column) ||
        nest.strideOf(input, nest.column) == 1)
      continue;
    auto dimensions =
        llvm::filter_to_vector(llvm::seq<unsigned>(loops.extents.size()), [&](unsigned each) {
          return each != nest.column && input.dependsOn(each);
        });
    dimensions.push_back(nest.column);
    std::optional<ConstantTable> table = ConstantTable::of(input, loops);
    if (!table || nest.group.countOf(dimensions) > table->size())
      continue;
    SmallVector<int64_t> shape = nest.group.extentsOf(dimensions);
    Tensor copy(RankedTensorType::get(shape, input.element));
    int64_t bytes = elementBytes(input.element);
    for (auto [number, offset] : llvm::enumerate(table->offsetsOf(dimensions)))
      std::memcpy(&copy.mutableBytes()[number * bytes], table->at(offset), bytes);
    auto indices = llvm::map_to_vector(
        dimensions, [&](unsigned each) { return getAffineDimExpr(each, loops.context); });
    input = {constantOf(nest, *table, std::move(copy)), input.element,
             offsetIn(shape, indices, loops.context)};
  }
}

} // namespace lockstep::cpu
