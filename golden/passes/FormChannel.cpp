#include "golden/passes/FormChannel.h"

#include "semantics/ir/Weights.h"

#include "mlir/Bytecode/BytecodeImplementation.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/xxhash.h"

#include <sys/mman.h>
#include <unistd.h>

using namespace mlir;

namespace lockstep {

/// Opens a constant's number, where a builtin attribute has its small code.
static constexpr uint64_t numberMark = 1 << 20;

/// Opens a new weight's name, place in the shared file, size and type.
static constexpr uint64_t weightMark = numberMark + 1;

FormChannel::FormChannel(ModuleOp source)
    : context(source.getContext()), sharedFile(memfd_create("weights", MFD_CLOEXEC)) {
  remember(source);
}

FormChannel::~FormChannel() {
  if (sharedFile >= 0)
    close(sharedFile);
}

/// One that cannot be written crosses as any other resource does.
void FormChannel::shareNewWeights(ModuleOp form) {
  DenseSet<const void *> known;
  for (Attribute constant : constants.keys())
    if (auto resource = dyn_cast<DenseResourceElementsAttr>(constant))
      known.insert(resource.getRawHandle().getResource());
  for (DenseResourceElementsAttr weight : weightsOf(form)) {
    ArrayRef<char> left = dataOf(weight);
    off_t end = lseek(sharedFile, 0, SEEK_END);
    if (known.contains(weight.getRawHandle().getResource()) || left.empty() || end < 0)
      continue;
    uint64_t offset = llvm::alignTo(end, llvm::sys::fs::mapped_file_region::alignment());
    ssize_t written = 0;
    for (uint64_t at = offset;
         !left.empty() &&
         (written = pwrite(sharedFile, left.data(), left.size(), static_cast<off_t>(at))) > 0;
         at += written)
      left = left.drop_front(written);
    if (left.empty())
      sharedOffsets[weight.getRawHandle().getResource()] = offset;
  }
}

Attribute FormChannel::readWeight(DialectBytecodeReader &reader) {
  StringRef name;
  uint64_t offset = 0;
  uint64_t size = 0;
  ShapedType type;
  if (failed(reader.readString(name)) || failed(reader.readVarInt(offset)) ||
      failed(reader.readVarInt(size)) || failed(reader.readType(type)))
    return nullptr;
  Attribute &weight = sharedWeights[offset];
  if (weight)
    return DenseResourceElementsAttr::get(type,
                                          cast<DenseResourceElementsAttr>(weight).getRawHandle());
  using Region = llvm::sys::fs::mapped_file_region;
  std::error_code code;
  auto region = std::make_shared<Region>(sharedFile, Region::readonly, size, offset, code);
  if (!code)
    weight = createWeight(name, type, {region->const_data(), size}, region);
  return weight;
}

void FormChannel::remember(ModuleOp form) {
  form.walk([&](Operation *op) {
    for (NamedAttribute attribute : op->getAttrs())
      if (isa<DenseElementsAttr, DenseResourceElementsAttr>(attribute.getValue()))
        constants.try_emplace(attribute.getValue(), constants.size());
  });
}

void FormChannel::renameAltered(ModuleOp form) {
  DenseMap<const void *, DenseResourceElementsHandle> current;
  auto refresh = [&](DenseResourceElementsHandle handle) {
    if (auto seen = current.find(handle.getResource()); seen != current.end())
      return seen->second;
    DenseResourceElementsHandle fresh = handle;
    if (AsmResourceBlob *blob = handle.getBlob()) {
      // A weight cannot be written, only replaced.
      uint64_t hash = isWeight(handle) ? 0 : llvm::xxh3_64bits(llvm::toStringRef(blob->getData()));
      if (resourceHashes.try_emplace(handle.getResource(), hash).first->second != hash)
        fresh = DenseResourceElementsHandle::getManagerInterface(context).insert(
            handle.getKey(), std::exchange(*blob, {}));
      resourceHashes[fresh.getResource()] = hash;
    }
    return current.try_emplace(handle.getResource(), fresh).first->second;
  };
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](DenseResourceElementsAttr constant) {
    return DenseResourceElementsAttr::get(constant.getType(), refresh(constant.getRawHandle()));
  });
  replacer.recursivelyReplaceElementsIn(form);
}

std::string FormChannel::encode(ModuleOp form) {
  shareNewWeights(form);
  BytecodeWriterConfig config;
  config.attachAttributeCallback(
      [&](Attribute attribute, std::optional<StringRef> &, DialectBytecodeWriter &writer) {
        auto *known = constants.find(attribute);
        auto resource = dyn_cast<DenseResourceElementsAttr>(attribute);
        // A resource under another type has the same data.
        if (known == constants.end() && resource)
          known = llvm::find_if(constants, [&](const auto &entry) {
            auto other = dyn_cast<DenseResourceElementsAttr>(entry.first);
            return other && other.getRawHandle() == resource.getRawHandle();
          });
        if (known == constants.end() && resource &&
            sharedOffsets.contains(resource.getRawHandle().getResource())) {
          writer.writeVarInt(weightMark);
          writer.writeOwnedString(resource.getRawHandle().getKey());
          writer.writeVarInt(sharedOffsets.lookup(resource.getRawHandle().getResource()));
          writer.writeVarInt(dataOf(resource).size());
          writer.writeType(resource.getType());
          return success();
        }
        if (known == constants.end())
          return failure();
        writer.writeVarInt(numberMark);
        writer.writeVarInt(known->second);
        if (resource)
          writer.writeType(resource.getType());
        return success();
      });
  std::string bytes;
  llvm::raw_string_ostream os(bytes);
  if (failed(writeBytecodeToFile(form, os, config)))
    return {};
  remember(form);
  return bytes;
}

llvm::Expected<OwningOpRef<ModuleOp>> FormChannel::decode(StringRef bytes) {
  ParserConfig config(context, /*verifyAfterParse=*/false);
  config.getBytecodeReaderConfig().attachAttributeCallback(
      [&](DialectBytecodeReader &reader, StringRef dialect, Attribute &attribute) {
        uint64_t code = 0;
        if (dialect != "builtin" || failed(reader.readVarInt(code)) || code < numberMark)
          return success();
        if (code == weightMark)
          return success((attribute = readWeight(reader)) != nullptr);
        uint64_t number = 0;
        if (failed(reader.readVarInt(number)) || number >= constants.size())
          return failure();
        attribute = (constants.begin() + number)->first;
        if (auto resource = dyn_cast<DenseResourceElementsAttr>(attribute)) {
          ShapedType type;
          if (failed(reader.readType(type)))
            return failure();
          attribute = DenseResourceElementsAttr::get(type, resource.getRawHandle());
        }
        return success();
      });
  // Resources are aligned within the bytes.
  auto buffer =
      llvm::WritableMemoryBuffer::getNewUninitMemBuffer(bytes.size(), "", llvm::Align(4096));
  llvm::copy(bytes, buffer->getBufferStart());

  DiagnosticCapture diagnostics(context);
  Block block;
  if (failed(readBytecodeFile(*buffer, &block, config)) || !llvm::hasSingleElement(block) ||
      !isa<ModuleOp>(block.front()))
    return diagnostics.take(ProblemKind::Unsupported, "it does not survive as bytecode");
  auto form = cast<ModuleOp>(block.front());
  form->remove();
  remember(form);
  return form;
}

} // namespace lockstep
