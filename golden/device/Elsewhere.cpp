#include "golden/device/Elsewhere.h"

#include "compiler/Rewriting.h"
#include "semantics/ir/Board.h"
#include "sim/Sized.h"
#include "sim/device/Result.h"
#include "sim/device/Ssh.h"

#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"

using llvm::StringRef;

namespace lockstep {

bool runsElsewhere(const Options &options) {
  return !options.device.empty() || !options.resultFolder.empty() || !options.bundleFolder.empty();
}

static StringRef findMistake(const Options &options) {
  bool hasDevice = !options.device.empty();
  if (!options.resultFolder.empty() &&
      (hasDevice || !options.compiledFolder.empty() || !options.inputFiles.empty() ||
       !options.expectedFiles.empty()))
    return "a result has its own code and inputs; leave out --device, --compiled, --input and "
           "--expect";
  if (!hasDevice && !options.intermediatesFolder.empty())
    return "'--intermediates' needs a --device";
  if (!hasDevice && options.bundleFolder.empty() && !options.xclbins.empty())
    return "'--xclbin' needs a --device";
  if (!options.intermediatesFolder.empty() &&
      (!options.compiledFolder.empty() || !options.xclbins.empty()))
    return "'--intermediates' compiles the program anew, so it takes no --compiled or --xclbin";
  if (runsElsewhere(options) && !options.waveformFile.empty())
    return "a device writes no waveform";
  if (hasDevice && options.compiledFolder.empty() &&
      (options.paths.size() != 1 || options.paths.front() == interpreterPath))
    return "'--device' needs the one path to run there, such as --path aarch64";
  return {};
}

llvm::Error prepareElsewhere(Case &source) {
  Options &options = source.options;
  if (StringRef mistake = findMistake(options); !mistake.empty())
    return makeProblem(ProblemKind::BadInput, mistake);
  if (!options.device.empty())
    return device::checkAddress(options.device);
  if (!options.bundleFolder.empty())
    return checkReplacesBundle(options.bundleFolder);
  if (options.resultFolder.empty())
    return llvm::Error::success();
  options.compiledFolder = device::compiledFolderIn(options.resultFolder);
  // The bundle's inputs need not be the case's.
  source.expected.clear();
  return device::loadResult(options.resultFolder, source.module.get().getContext()).takeError();
}

llvm::Error allowForDevice(const Case &source, StringRef path, mlir::ModuleOp lowered,
                           Leeway &leeway) {
  // A real tensor core rounds in a way of its own.
  if (findOp(lowered, llvm::IsaPred<mlir::nvgpu::MmaSyncOp>))
    leeway.kind = Leeway::Rounding;
  if (path != "rtl" && path != "hls")
    return llvm::Error::success();
  auto board = Board::load(source.options.forCompiler().board);
  if (board && board->flushesSubnormals) {
    leeway.kind = Leeway::Rounding;
    leeway.flushes = true;
  }
  return board.takeError();
}

llvm::Expected<Backend> fetchResult(const BundleContents &contents, const Deadline &deadline) {
  const Case &source = contents.source;
  Backend backend;
  std::string bundle = source.options.resultFolder;
  if (bundle.empty()) {
    auto scratch = ScratchFolder::create();
    if (!scratch)
      return scratch.takeError();
    bundle = joinPath(backend.scratch.emplace(std::move(*scratch)).path(), "bundle");
    if (llvm::Error error = writeBundle(contents, bundle))
      return error;
    source.announce(contents.target.name(), "running on " + source.options.device);
    if (llvm::Error error = device::runBundle(source.options.device, bundle, deadline))
      return error;
  }
  auto loaded = device::loadResult(bundle, source.module.get().getContext());
  if (llvm::Error error =
          loaded ? withRunTimeSizes(std::move(*loaded), device::compiledFolderIn(bundle))
                       .moveInto(backend.executable)
                 : loaded.takeError())
    return error;
  return backend;
}

} // namespace lockstep
