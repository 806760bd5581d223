#include "compiler/cpu/emit/WeightsFile.h"

#include "compiler/Rewriting.h"
#include "semantics/ir/Files.h"
#include "semantics/ir/Weights.h"

using namespace mlir;

namespace lockstep::cpu {

static constexpr int64_t weightAlignment = 64;

WeightsFile::WeightsFile(LLVM::LLVMFuncOp entry) : entry(entry) {
  SymbolTableCollection symbols;
  DenseMap<const void *, int64_t> placed;
  for (LLVM::AddressOfOp address : collect<LLVM::AddressOfOp>(entry)) {
    LLVM::GlobalOp global = address.getGlobal(symbols);
    if (!global || !global.getConstant() || !isWeight(global.getValueOrNull()) ||
        std::cmp_greater(global.getAlignment().value_or(1), weightAlignment))
      continue;
    auto weight = cast<DenseResourceElementsAttr>(global.getValueOrNull());
    auto [place, isNew] = placed.try_emplace(weight.getRawHandle().getResource(), bytes);
    offsets[global.getSymNameAttr()] = place->second;
    if (!isNew)
      continue;
    weights.push_back(weight);
    described.push_back(
        ManifestBuffer::of(weight.getRawHandle().getKey(), weight.getType(), weightAlignment));
    described.back().offset = bytes;
    // An empty file cannot be mapped.
    bytes += llvm::alignTo(std::max<int64_t>(described.back().bytes, 1), weightAlignment);
  }
}

ManifestBuffer WeightsFile::whole() const {
  return ManifestBuffer::of(
      "weights", RankedTensorType::get({bytes}, IntegerType::get(entry->getContext(), 8)),
      weightAlignment);
}

void WeightsFile::readFrom(Value contents) const {
  for (LLVM::AddressOfOp address : collect<LLVM::AddressOfOp>(entry)) {
    auto offset = offsets.find(address.getGlobalNameAttr().getAttr());
    if (offset == offsets.end())
      continue;
    ImplicitLocOpBuilder builder(address.getLoc(), address);
    Value at = LLVM::ConstantOp::create(builder, builder.getI64Type(), offset->second);
    address.replaceAllUsesWith(
        LLVM::GEPOp::create(builder, address.getType(), builder.getI8Type(), contents, at)
            .getResult());
    address.erase();
  }
  auto module = entry->getParentOfType<ModuleOp>();
  DenseSet<StringAttr> used;
  module.walk(
      [&](LLVM::AddressOfOp address) { used.insert(address.getGlobalNameAttr().getAttr()); });
  for (LLVM::GlobalOp global : llvm::make_early_inc_range(module.getOps<LLVM::GlobalOp>()))
    if (isWeight(global.getValueOrNull()) && !used.contains(global.getSymNameAttr()))
      global.erase();
}

llvm::Error WeightsFile::write(StringRef path) const {
  return writeFile(path, [&](raw_ostream &os) {
    for (auto [weight, entry] : llvm::zip(weights, described)) {
      os.write_zeros(entry.offset.value_or(0) - os.tell());
      Type element = weight.getElementType();
      if (elementBits(element) == 8 * elementBytes(element)) {
        os << llvm::toStringRef(dataOf(weight));
        continue;
      }
      Tensor tensor(RankedTensorType::get(weight.getType().getShape(), element));
      llvm::copy(dataOf(weight), tensor.mutableBytes().begin());
      tensor.clearUnusedBits();
      os << llvm::toStringRef(tensor.bytes());
    }
    os.write_zeros(bytes - os.tell());
  });
}

} // namespace lockstep::cpu
