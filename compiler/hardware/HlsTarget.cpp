#include "compiler/hardware/HlsTarget.h"

#include "compiler/hardware/Steps.h"
#include "compiler/hardware/hls/Folder.h"
#include "compiler/hardware/parts/SequenceFolder.h"
#include "semantics/ir/Signature.h"

using namespace mlir;

namespace lockstep::hardware {
namespace {

class HlsTarget : public Target {
public:
  StringRef name() const override { return "hls"; }

  llvm::Expected<std::vector<Step>> steps(ModuleOp module,
                                          const CompileOptions &options) const override {
    return hardwareSteps(module, options, Rates::Vendor);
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
                          return hls::writeFolder(design, *board, own, options);
                        });
  }
};

} // namespace

const Target &hlsTarget() {
  static const HlsTarget target;
  return target;
}

} // namespace lockstep::hardware
