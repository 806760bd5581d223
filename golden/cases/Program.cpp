#include "golden/cases/Program.h"

#include "golden/cases/OldSyntax.h"
#include "semantics/ir/Files.h"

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

/// `edits` turned the user's text into `buffer`.
static llvm::Expected<OwningOpRef<ModuleOp>> parseBuffer(std::unique_ptr<llvm::MemoryBuffer> buffer,
                                                         const SyntaxEdits &edits,
                                                         MLIRContext *context) {
  std::string name = buffer->getBufferIdentifier().str();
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
  OwningOpRef<ModuleOp> module =
      parseSourceFile<ModuleOp>(sources, ParserConfig(context, /*verifyAfterParse=*/false));
  if (module) {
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
  auto module = parseBuffer(llvm::MemoryBuffer::getMemBufferCopy(contents, name), {}, context);
  if (module)
    return module;
  return makeProblem(ProblemKind::BadInput,
                     "cannot read this bytecode: " + takeProblem(module.takeError()).message +
                         "; it is damaged, or not from MLIR " + Twine(LLVM_VERSION_MAJOR) +
                         " (then save it as text)",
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
  auto module = parseBuffer(llvm::MemoryBuffer::getMemBuffer(*text, name), {}, context);
  if (module)
    return module;
  SyntaxEdits edits = SyntaxEdits::modernize(*text);
  if (edits.empty())
    return module;
  llvm::consumeError(module.takeError());
  return parseBuffer(llvm::MemoryBuffer::getMemBuffer(*text, name), edits, context);
}

llvm::Expected<OwningOpRef<ModuleOp>> loadProgram(StringRef path, MLIRContext *context) {
  auto file = mapFile(path);
  if (!file)
    return file.takeError();
  return parseProgram((*file)->getBuffer(), path, context);
}

} // namespace lockstep
