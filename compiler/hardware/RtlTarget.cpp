#include "compiler/hardware/RtlTarget.h"

#include "compiler/hardware/Steps.h"
#include "compiler/hardware/parts/SequenceFolder.h"
#include "compiler/hardware/verilog/Folder.h"
#include "semantics/ir/Signature.h"

using namespace mlir;

namespace lockstep::hardware {

namespace {

class RtlTarget : public Target {
public:
  StringRef name() const override { return "rtl"; }

  llvm::Expected<std::vector<Step>> steps(ModuleOp module,
                                          const CompileOptions &options) const override {
    return hardwareSteps(module, options, Rates::Cells);
  }

  llvm::Error emit(ModuleOp module, const CompileOptions &options,
                   StringRef folder) const override {
    auto board = Board::load(options.board);
    if (!board)
      return board.takeError();
    auto entry = findEntry(module, options.entry);
    if (!entry)
      return entry.takeError();
    return writeDesigns(name(), *entry, *board, folder,
                        [&](FunctionOpInterface design, StringRef own) {
                          return writeVerilogFolder(design, *board, own, options);
                        });
  }
};

} // namespace

const Target &rtlTarget() {
  static const RtlTarget target;
  return target;
}

} // namespace lockstep::hardware
