#include "golden/estimate/Costs.h"

#include "compiler/hardware/resources/Usage.h"
#include "golden/judge/Backend.h"
#include "golden/report/CostReport.h"
#include "semantics/ir/dataflow/Parts.h"

namespace lockstep {

static Resources recorded(mlir::ModuleOp lowered, llvm::StringRef attribute) {
  return dataflow::resourcesOnChip(lowered, [&](dataflow::KernelOp kernel) {
    return Resources::of(kernel->getAttrOfType<mlir::DictionaryAttr>(attribute));
  });
}

static llvm::Expected<Synthesis> synthesizeCase(const Case &source, const Target &target,
                                                mlir::ModuleOp lowered) {
  auto folder = ScratchFolder::create();
  if (!folder)
    return folder.takeError();
  if (llvm::Error error = emitFolder(source, target, lowered, folder->path()))
    return error;
  source.announce(target.name(), "synthesizing");
  return synthesize(folder->path(), source.options.deadline());
}

llvm::Error addCosts(const Case &source, const Target &target, mlir::ModuleOp lowered,
                     Report &report) {
  auto board = Board::load(source.options.forCompiler().board);
  if (!board)
    return board.takeError();
  CostReport costs{.board = *board,
                   .cells = recorded(lowered, hardware::cellResourcesAttribute),
                   .vendor = recorded(lowered, hardware::vendorResourcesAttribute)};
  // The estimate is worth showing even if synthesis fails.
  llvm::Error error = source.options.synthesize
                          ? synthesizeCase(source, target, lowered).moveInto(costs.synthesis)
                          : llvm::Error::success();
  costs.addTo(report);
  return error;
}

} // namespace lockstep
