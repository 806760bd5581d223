#include "golden/passes/FormChannel.h"

#include "semantics/ir/Weights.h"

#include "mlir/Bytecode/BytecodeImplementation.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;

namespace lockstep {

/// Opens a constant's number, where a builtin attribute has its small code.
static constexpr uint64_t numberMark = 1 << 20;

FormChannel::FormChannel(ModuleOp source) : context(source.getContext()) { remember(source); }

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
        if (dialect != "builtin" || failed(reader.readVarInt(code)) || code != numberMark)
          return success();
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
