#include "compiler/hardware/verilog/Folder.h"

#include "compiler/hardware/instructions/ModuleFiles.h"
#include "compiler/hardware/verilog/Description.h"
#include "compiler/hardware/verilog/Modules.h"
#include "compiler/hardware/vitis/Project.h"
#include "semantics/ir/Files.h"
#include "semantics/ir/HardwareFiles.h"

#include "llvm/Support/Path.h"

using namespace mlir;

namespace lockstep::hardware {

namespace json = llvm::json;

static void listFiles(const FileTexts &files, Manifest &manifest) {
  json::Array sources;
  json::Array benchSources;
  json::Array roms;
  for (const ManifestBuffer &weight : manifest.weights)
    roms.push_back(hexFileOf(weight.name));
  for (const auto &[path, contents] : files)
    if (StringRef(path).ends_with(".hex"))
      roms.push_back(path);
    else
      (StringRef(path).starts_with("rtl/") ? sources : benchSources).push_back(path);
  manifest.details["sources"] = std::move(sources);
  manifest.details["roms"] = std::move(roms);
  json::Object &bench = *manifest.details.getObject("bench");
  bench["top"] = benchModule;
  bench["reads_raw"] = true;
  bench["sources"] = std::move(benchSources);
}

llvm::Error writeVerilogFolder(FunctionOpInterface entry, const Board &board, StringRef folder,
                               const CompileOptions &options) {
  auto system = System::of(entry);
  auto manifest =
      system ? describeSystem("rtl", entry, *system, board, options, folder) : system.takeError();
  if (!manifest)
    return manifest.takeError();

  FileTexts files;
  for (const std::unique_ptr<Design> &design : system->designs) {
    for (const Task &task : design->tasks)
      if (llvm::Error error = addTaskModule(*design, task, files))
        return error;
    files["rtl/" + design->topModule() + ".sv"] = topModule(*design, board);
    files["rtl/" + design->axiModule() + ".sv"] = axiModule(*design);
  }
  files[("bench/" + benchModule + ".sv").str()] = testBench(*system);
  for (const HardwareFile &cell : hardwareFiles("cells"))
    files["rtl/" + llvm::sys::path::filename(cell.path).str()] = cell.text;
  for (const HardwareFile &model : hardwareFiles("bench"))
    files[model.path.str()] = model.text;
  if (llvm::Error error =
          addModuleFiles(entry->getParentOfType<ModuleOp>(), options.intrinsics, files))
    return error;
  for (const auto &[path, contents] : files)
    if (llvm::Error error = writeFile(joinPath(folder, path), contents))
      return error;

  listFiles(files, *manifest);
  if (llvm::Error error = writeVitisProject(*system, board, *manifest, folder))
    return error;
  return manifest->write(folder);
}

} // namespace lockstep::hardware
