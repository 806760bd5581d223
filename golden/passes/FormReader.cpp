#include "golden/passes/FormReader.h"

#include "golden/cases/OldSyntax.h"
#include "golden/cases/Program.h"
#include "semantics/ir/Nesting.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/AsmParser/AsmParserState.h"
#include "mlir/IR/Verifier.h"
#include "llvm/Support/SaveAndRestore.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

namespace lockstep {

/// What the parser calls the text, which tells the locations that it makes from printed ones.
static constexpr llvm::StringLiteral textName = "<form>";

FormReader::FormReader(MLIRContext *context, ModuleOp source) : context(context) {
  if (source)
    source.walk([&](Operation *op) {
      op->getAttrDictionary().walk([&](DenseResourceElementsAttr constant) {
        resources.try_emplace(constant.getRawHandle().getKey(), constant.getRawHandle());
      });
    });
}

DenseResourceElementsHandle FormReader::share(DenseResourceElementsHandle fresh) {
  DenseResourceElementsHandle &known =
      resources.try_emplace(fresh.getKey().rsplit('_').first, fresh).first->second;
  AsmResourceBlob *blob = fresh.getBlob();
  if (known == fresh || !blob || !blob->getData().data())
    return known;
  if (!known.getBlob())
    known.getResource()->setBlob(std::exchange(*blob, {}));
  else if (isAhead || known.getBlob()->getData() == blob->getData())
    *blob = {};
  else
    known = fresh;
  return known;
}

static bool isInText(Location location) {
  auto position = dyn_cast<FileLineColLoc>(location);
  return position && position.getFilename() == textName;
}

static void placeOps(const AsmParserState &parsed, const llvm::SourceMgr &sources,
                     const TextPlace &place, bool relocate) {
  for (const AsmParserState::OperationDefinition &definition : parsed.getOpDefs()) {
    Operation *op = definition.op;
    auto [line, column] = sources.getLineAndColumn(definition.loc.Start);
    Location here =
        FileLineColLoc::get(op->getContext(), place.file, place.line + line - 1, column);
    if (isInText(op->getLoc()))
      op->setLoc(here);
    else if (relocate)
      op->setLoc(FusedLoc::get(op->getContext(), {here, op->getLoc()}));
    for (Region &region : op->getRegions())
      for (Block &block : region)
        for (BlockArgument argument : block.getArguments())
          if (isInText(argument.getLoc()))
            argument.setLoc(here);
  }
}

llvm::Expected<OwningOpRef<Operation *>> FormReader::parse(StringRef text, const TextPlace &place,
                                                           bool relocate) {
  if (llvm::Error error = checkNesting(text, place.file, place.line))
    return error;
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBufferCopy(text, textName), llvm::SMLoc());
  std::string complaint;
  std::string where = llvm::formatv("{0}:{1}:1", place.file, place.line);
  ScopedDiagnosticHandler handler(context, [&](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() != DiagnosticSeverity::Error || !complaint.empty())
      return;
    complaint = diagnostic.str();
    if (auto position = dyn_cast<FileLineColLoc>(diagnostic.getLocation());
        position && isInText(position))
      where = llvm::formatv("{0}:{1}:{2}", place.file, place.line + position.getLine() - 1,
                            position.getColumn());
  });

  Block block;
  AsmParserState parsed;
  if (failed(parseAsmSourceFile(sources, &block, ParserConfig(context, /*verifyAfterParse=*/false),
                                &parsed)) ||
      !llvm::hasSingleElement(block))
    return makeProblem(ProblemKind::Unsupported,
                       "cannot parse it: " + (complaint.empty() ? "expected one op" : complaint),
                       where);
  if (llvm::Error error = checkNesting(&block.front(), place.file))
    return error;
  placeOps(parsed, sources, place, relocate);
  Operation *op = &block.front();
  op->remove();
  return OwningOpRef<Operation *>(op);
}

llvm::Expected<OwningOpRef<Operation *>> FormReader::read(StringRef text, const TextPlace &place,
                                                          bool relocate) {
  reserveResourceNames(text, context);
  auto op = parse(text, place, relocate);
  if (!op) {
    std::string modern = text.str();
    if (SyntaxEdits::modernize(modern).empty())
      return op;
    llvm::consumeError(op.takeError());
    op = parse(modern, place, relocate);
  }
  if (op && text.contains("dense_resource<"))
    shareResources(op->get());
  return op;
}

void FormReader::shareResources(Operation *op) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](DenseResourceElementsAttr constant) {
    return DenseResourceElementsAttr::get(constant.getType(), share(constant.getRawHandle()));
  });
  replacer.recursivelyReplaceElementsIn(op);
}

void FormReader::readAhead(StringRef text) {
  llvm::SaveAndRestore ahead(isAhead, true);
  if (text.contains("dialect_resources"))
    llvm::consumeError(read(text, {}, /*relocate=*/false).takeError());
}

llvm::Error verifyForeignForm(ModuleOp form) {
  completeOldOps(form);
  DiagnosticCapture diagnostics(form.getContext());
  if (failed(verify(form)))
    return diagnostics.take(ProblemKind::Unsupported, "it does not verify");
  return llvm::Error::success();
}

} // namespace lockstep
