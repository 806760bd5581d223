#include "golden/cases/Program.h"

#include "golden/cases/OldSyntax.h"
#include "semantics/ir/Files.h"
#include "semantics/ir/Isolated.h"
#include "semantics/ir/Layers.h"
#include "semantics/ir/Nesting.h"
#include "semantics/ir/Weights.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/AsmParser/AsmParserState.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

namespace lockstep {

/// What came with text that was pasted from a terminal, a chat or a web page.
static StringRef explainCharacter(llvm::SourceMgr &sources, Location location) {
  auto position = dyn_cast<FileLineColLoc>(location);
  llvm::SMLoc at = position ? sources.FindLocForLineAndColumn(
                                  sources.getMainFileID(), position.getLine(), position.getColumn())
                            : llvm::SMLoc();
  if (!at.isValid())
    return "";
  if (*at.getPointer() == '\x1B')
    return ": a terminal's colour code; save the text without colours";
  if (*at.getPointer() == '`')
    return ": a Markdown fence; remove that line";
  return llvm::isASCII(*at.getPointer())
             ? ""
             : ": it is not ASCII, such as a no-break space or a curly quote; type it again";
}

/// A location in the text takes the place of the op's position. An op that is left with none gets
/// it back, and an op within another gets its layer.
static void completeLocations(ModuleOp module, const AsmParserState &parsed,
                              const llvm::SourceMgr &sources) {
  MLIRContext *context = module.getContext();
  auto file = StringAttr::get(
      context, sources.getMemoryBuffer(sources.getMainFileID())->getBufferIdentifier());
  auto inLayer = [&](StringRef layer, Location location) -> Location {
    return layer.empty() ? location : NameLoc::get(StringAttr::get(context, layer), location);
  };
  for (const AsmParserState::OperationDefinition &definition : parsed.getOpDefs()) {
    Location given = definition.op->getLoc();
    if (given->findInstanceOf<FileLineColRange>())
      continue;
    auto [line, column] = sources.getLineAndColumn(definition.loc.Start);
    definition.op->setLoc(inLayer(layerOf(given), FileLineColLoc::get(file, line, column)));
  }
  module->walk<WalkOrder::PreOrder>([&](Operation *op) {
    Operation *parent = op->getParentOp();
    if (parent && !isa<ModuleOp, FunctionOpInterface>(parent) && layerOf(op->getLoc()).empty())
      op->setLoc(inLayer(layerOf(parent->getLoc()), op->getLoc()));
  });
}

static OwningOpRef<ModuleOp> parseWithState(llvm::SourceMgr &sources, const ParserConfig &config,
                                            StringRef name, AsmParserState &parsed) {
  Block block;
  if (failed(parseAsmSourceFile(sources, &block, config, &parsed)))
    return nullptr;
  return detail::constructContainerOpForParserIfNecessary<ModuleOp>(
      &block, config.getContext(), FileLineColLoc::get(config.getContext(), name, 0, 0));
}

/// `edits` turned the user's text into `buffer`.
static llvm::Expected<OwningOpRef<ModuleOp>> parseBuffer(std::unique_ptr<llvm::MemoryBuffer> buffer,
                                                         const SyntaxEdits &edits,
                                                         MLIRContext *context) {
  std::string name = buffer->getBufferIdentifier().str();
  bool hasLocations = !isBytecode(*buffer) && buffer->getBuffer().contains("loc(");
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(buffer), llvm::SMLoc());

  std::string message;
  std::string place;
  bool restored = false;
  ScopedDiagnosticHandler handler(context, [&](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() != DiagnosticSeverity::Error || !message.empty())
      return;
    message = diagnostic.str();
    Location location = diagnostic.getLocation();
    if (message == "unexpected character")
      message += explainCharacter(sources, location);
    place = describeLocation(restored ? location : edits.restore(location, name));
  });
  ParserConfig config(context, /*verifyAfterParse=*/false);
  AsmParserState parsed;
  OwningOpRef<ModuleOp> module = hasLocations ? parseWithState(sources, config, name, parsed)
                                              : parseSourceFile<ModuleOp>(sources, config);
  if (module) {
    if (llvm::Error error = checkNesting(*module, name))
      return error;
    if (hasLocations)
      completeLocations(*module, parsed, sources);
    edits.restoreLocations(*module, name);
    restored = true;
    completeOldOps(*module);
    if (succeeded(verify(*module)))
      return module;
  }
  return makeProblem(ProblemKind::BadInput, message.empty() ? "this is not MLIR" : message,
                     place.empty() ? name : place);
}

static llvm::Expected<OwningOpRef<ModuleOp>> parseBytecode(StringRef contents, StringRef name,
                                                           MLIRContext *context) {
  auto parse = [&] {
    return parseBuffer(llvm::MemoryBuffer::getMemBufferCopy(contents, name), {}, context);
  };
  // Bytecode cannot be measured unread, and MLIR's reader trusts it. So a child goes first, unless
  // it would wait for threads that it does not have.
  if (context->isMultithreadingEnabled())
    return parse();
  auto complaint = runIsolated(
      [&] {
        auto module = parse();
        return module ? "" : takeProblem(module.takeError()).message;
      },
      {});
  if (complaint && complaint->empty())
    return parse();
  std::string cause =
      complaint ? *complaint : "MLIR's reader " + llvm::toString(complaint.takeError());
  return makeProblem(ProblemKind::BadInput,
                     "cannot read this bytecode: " + cause +
                         "; it is damaged, nested too deeply, or not from MLIR " +
                         Twine(LLVM_VERSION_MAJOR) + " (then save it as text)",
                     name);
}

llvm::Expected<OwningOpRef<ModuleOp>> parseProgram(StringRef contents, StringRef name,
                                                   MLIRContext *context, unsigned firstLine) {
  if (isBytecode(llvm::MemoryBufferRef(contents, name)))
    return parseBytecode(contents, name, context);
  auto text = decodeText(contents, name);
  if (!text)
    return text.takeError();
  text->insert(0, firstLine - 1, '\n');
  if (llvm::Error error = checkNesting(*text, name))
    return error;
  auto module = parseBuffer(llvm::MemoryBuffer::getMemBuffer(*text, name), {}, context);
  if (module)
    return module;
  SyntaxEdits edits = SyntaxEdits::modernize(*text);
  if (edits.empty())
    return module;
  llvm::consumeError(module.takeError());
  return parseBuffer(llvm::MemoryBuffer::getMemBuffer(*text, name), edits, context);
}

static DialectResourceBlobManager &resourceManager(MLIRContext *context) {
  return DenseResourceElementsHandle::getManagerInterface(context).getBlobManager();
}

void reserveResourceNames(StringRef text, MLIRContext *context) {
  while (!(text = text.split("dense_resource<").second.ltrim()).empty()) {
    StringRef name =
        text.starts_with("\"") ? text.drop_front().split('"').first : text.split('>').first.rtrim();
    if (!resourceManager(context).lookup(name))
      resourceManager(context).insert(name);
  }
}

llvm::Expected<OwningOpRef<ModuleOp>> loadProgram(StringRef path, MLIRContext *context) {
  auto file = mapFile(path);
  if (!file)
    return file.takeError();
  StringRef contents = (*file)->getBuffer();
  std::string weights = weightsBeside(path);
  if (!llvm::sys::fs::exists(weights))
    return parseProgram(contents, path, context);

  // Keys have to tell the weights' names, whatever the context has held before.
  bool isUsed = false;
  resourceManager(context).getBlobMap([&](const auto &entries) { isUsed = !entries.empty(); });
  bool renames = isUsed && !isBytecode(**file);
  if (renames)
    reserveResourceNames(llvm::expectedToOptional(decodeText(contents, path)).value_or(""),
                         context);
  auto module = parseProgram(contents, path, context);
  if (llvm::Error error = module ? attachWeights(**module, weights, renames) : module.takeError())
    return error;
  return module;
}

bool mayUseWeights(StringRef path) {
  auto file = llvm::expectedToOptional(mapFile(path));
  // Bytecode and UTF-16 have zero bytes.
  return file &&
         ((*file)->getBuffer().contains("dense_resource") || (*file)->getBuffer().contains('\0'));
}

void printProgram(ModuleOp module, raw_ostream &os) {
  if (OwningOpRef<ModuleOp> named = copyWithOnlyLayers(module))
    return printWithoutWeights(*named, os, OpPrintingFlags().enableDebugInfo());
  printWithoutWeights(module, os);
}

} // namespace lockstep
