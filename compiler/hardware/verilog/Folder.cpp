#include "compiler/hardware/verilog/Folder.h"

#include "compiler/hardware/verilog/Modules.h"
#include "semantics/ir/Files.h"
#include "semantics/ir/HardwareFiles.h"
#include "semantics/ir/Manifest.h"
#include "semantics/ir/dataflow/Schedule.h"

#include "llvm/Support/Path.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

namespace json = llvm::json;

/// No run is longer than one in which the tasks take turns and each waits out every port.
static int64_t cycleLimit(const Design &design) {
  int64_t limit = 0;
  for (const Task &task : design.tasks) {
    PipelineOp pipeline = task.pipeline;
    int64_t wait = 0;
    for (auto [channel, producer] : task.ends)
      if (auto port = channel->value.getDefiningOp<PortOp>())
        wait += static_cast<int64_t>(producer != 0 ? port.getInterval() : port.getLatency());
    limit += pipeline.getIterationCount() *
                 (static_cast<int64_t>(pipeline.getInterval().value_or(1)) + wait) +
             lastCycle(pipeline) + 1;
  }
  return limit;
}

static json::Object describe(const Design &design, const Board &board, const FileTexts &files) {
  json::Array sources;
  json::Array benchSources;
  json::Array roms;
  for (const auto &[path, contents] : files)
    if (StringRef(path).ends_with(".hex"))
      roms.push_back(path);
    else
      (StringRef(path).starts_with("rtl/") ? sources : benchSources).push_back(path);
  json::Array ports;
  for (const auto &[value, channel] : design.channels)
    if (auto port = value.getDefiningOp<PortOp>())
      ports.push_back(json::Object{{"name", channel.name},
                                   {"tensor", channel.tensor},
                                   {"access", channel.writes ? "write" : "read"},
                                   {"elements", port.getType().getTokenType().getNumElements()}});
  return json::Object{{"board", board.name},
                      {"clock_mhz", board.clockMhz},
                      {"top", design.topModule()},
                      {"sources", std::move(sources)},
                      {"roms", std::move(roms)},
                      {"ports", std::move(ports)},
                      {"bench", json::Object{{"top", benchModule},
                                             {"sources", std::move(benchSources)},
                                             {"cycle_limit", cycleLimit(design)}}}};
}

llvm::Error writeVerilogFolder(FunctionOpInterface entry, const Board &board, StringRef folder) {
  auto signature = signatureOf(entry);
  if (!signature)
    return signature.takeError();
  auto described = Design::of(entry);
  if (!described)
    return described.takeError();
  const Design &design = **described;

  FileTexts files;
  for (const Task &task : design.tasks)
    if (llvm::Error error = addTaskModule(design, task, files))
      return error;
  files["rtl/" + design.topModule() + ".sv"] = topModule(design, board);
  files[("bench/" + benchModule + ".sv").str()] = testBench(design);
  for (const HardwareFile &cell : hardwareFiles("cells"))
    files["rtl/" + llvm::sys::path::filename(cell.path).str()] = cell.text;
  for (const HardwareFile &model : hardwareFiles("bench"))
    files[model.path.str()] = model.text;
  for (const auto &[path, contents] : files)
    if (llvm::Error error = writeFile(joinPath(folder, path), contents))
      return error;

  Manifest manifest = Manifest::of("rtl", entry.getName(), *signature, board.memory.wordBits / 8);
  manifest.details = describe(design, board, files);
  return manifest.write(folder);
}

} // namespace lockstep::hardware
