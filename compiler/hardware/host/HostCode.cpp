#include "compiler/hardware/host/HostCode.h"

#include "compiler/cpu/CpuTarget.h"
#include "semantics/ir/Manifest.h"
#include "semantics/ir/dataflow/Host.h"

#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"

using namespace mlir;

namespace lockstep::hardware {

static const Target &hostTarget(const Board &board) {
  if (!board.vitis.host.empty())
    return board.vitis.host == "aarch64" ? cpu::aarch64Target() : cpu::x86Target();
  return llvm::Triple(llvm::sys::getProcessTriple()).isAArch64() ? cpu::aarch64Target()
                                                                 : cpu::x86Target();
}

llvm::Expected<std::string> writeHostCode(func::FuncOp function, const Board &board,
                                          const CompileOptions &options, StringRef folder) {
  OwningOpRef<ModuleOp> module = ModuleOp::create(function.getLoc());
  // One may call another. The CPU pipeline drops those that it does not.
  for (auto each : function->getParentOfType<ModuleOp>().getOps<func::FuncOp>())
    if (dataflow::isHostFunction(each))
      module->push_back(each.clone());

  const Target &target = hostTarget(board);
  CompileOptions own{.entry = function.getName().str(), .cpu = options.cpu};
  auto steps = target.steps(*module, own);
  if (!steps)
    return steps.takeError();
  for (const Step &step : *steps) {
    // It would round otherwise than the function says, and a back end adds no error.
    if (step.pass == "lockstep-fuse-multiply-adds")
      continue;
    if (llvm::Error error = runStep(*module, step))
      return error;
  }
  if (llvm::Error error = target.emit(*module, own, folder))
    return error;
  auto manifest = Manifest::read(folder);
  if (!manifest)
    return manifest.takeError();
  return manifest->details.getString("symbol").value_or("").str();
}

} // namespace lockstep::hardware
