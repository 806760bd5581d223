// libFuzzer's entry for the readers of users' files. An input's first byte picks the reader.
#include "golden/batch/Journal.h"
#include "golden/cases/CaseToml.h"
#include "golden/cases/OldSyntax.h"
#include "golden/passes/DumpLog.h"
#include "semantics/ir/Board.h"
#include "semantics/ir/Files.h"
#include "semantics/ir/Json.h"
#include "semantics/ir/Manifest.h"
#include "semantics/ir/Nesting.h"
#include "semantics/ir/Sizes.h"
#include "semantics/ir/TensorFile.h"

using namespace mlir;
using namespace lockstep;

template <typename T>
static void drop(llvm::Expected<T> result) {
  llvm::consumeError(result.takeError());
}

static void readTensors(const std::string &path, MLIRContext *context) {
  std::vector<std::string> sources{path};
  if (auto index = llvm::expectedToOptional(indexArchive(path)))
    for (const std::string &name : ArrayRef(index->names).take_front(2))
      sources.push_back((Twine(path) + ":" + name).str());
  Builder types(context);
  for (const std::string &source : sources) {
    std::optional<TensorHeader> header = peekTensor(source);
    SmallVector<int64_t> shape(header ? header->shape.size() : 1, ShapedType::kDynamic);
    for (Type element : std::initializer_list<Type>{types.getF32Type(), types.getBF16Type(),
                                                    types.getI4Type(), types.getI64Type()})
      drop(readTensor(source, RankedTensorType::get(shape, element), /*cast=*/element.isBF16()));
  }
}

static void readManifest(StringRef folder, MLIRContext *context) {
  auto manifest = llvm::expectedToOptional(Manifest::read(folder));
  if (!manifest)
    return;
  for (const ManifestBuffer &buffer : manifest->inputs)
    drop(buffer.type(context));
  if (const llvm::json::Value *sizes = manifest->details.get("sizes"))
    drop(RunTimeSizes::fromJson(*sizes, folder));
}

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer fixes the name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static MLIRContext context(MLIRContext::Threading::DISABLED);
  static const ScratchFolder folder = llvm::cantFail(ScratchFolder::create());
  StringRef input = llvm::toStringRef(ArrayRef(data, size));
  StringRef contents = input.substr(1);
  auto saved = [&](StringRef name) {
    std::string path = joinPath(folder.path(), name);
    llvm::cantFail(writeFile(path, contents));
    return path;
  };
  if (input.starts_with("t")) {
    readTensors(saved("tensor"), &context);
  } else if (input.starts_with("c")) {
    drop(readCaseToml(saved("case.toml")));
  } else if (input.starts_with("b")) {
    drop(Board::load(saved("board.toml")));
  } else if (input.starts_with("m")) {
    saved("manifest.json");
    readManifest(folder.path(), &context);
  } else if (input.starts_with("j")) {
    drop(BatchJournal::open(saved("journal")));
  } else if (auto text = llvm::expectedToOptional(decodeText(contents, "text"))) {
    llvm::consumeError(checkNesting(*text, "text"));
    DumpLog().scan(*text, "log");
    SyntaxEdits::modernize(*text);
  }
  return 0;
}
