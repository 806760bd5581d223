#include "sim/synthesis/Synthesis.h"

#include "semantics/ir/Files.h"
#include "semantics/ir/Json.h"
#include "semantics/ir/Manifest.h"
#include "semantics/ir/Process.h"
#include "sim/synthesis/Netlist.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace lockstep {

namespace json = llvm::json;
using llvm::StringRef;

static llvm::Expected<std::string> findYosys() { return findProgram({"yosys"}, "yosys"); }

llvm::Error checkSynthesisAvailable() { return findYosys().takeError(); }

/// All is flattened but the lanes of cells, so that constants and unused bits cost nothing. Without
/// `-nowidelut`, ABC spends up to eight LUTs to save a level that takes almost as long.
static std::string scriptFor(StringRef top, StringRef sources) {
  return llvm::formatv("read_verilog -sv -defer {1}\n"
                       "hierarchy -top {0}\n"
                       "setattr -set keep_hierarchy 1 a:lockstep_lane\n"
                       "synth_xilinx -family xcup -top {0} -flatten -uram -nowidelut -noiopad "
                       "-noclkbuf -run :check\n"
                       "hierarchy -purge_lib\n",
                       top, sources);
}

static llvm::Expected<json::Value> runYosys(StringRef folder, StringRef top, StringRef sources,
                                            const Deadline &deadline) {
  auto yosys = findYosys();
  auto scratch = yosys ? ScratchFolder::create() : yosys.takeError();
  if (!scratch)
    return scratch.takeError();
  std::string script = joinPath(scratch->path(), "synthesize.ys");
  std::string netlist = joinPath(scratch->path(), "netlist.json");
  if (llvm::Error error = writeFile(script, scriptFor(top, sources)))
    return error;
  // ABC's files go to the scratch folder too, so that a run that is cut off leaves none.
  auto result = runCommand({{"/usr/bin/env", ("TMPDIR=" + scratch->path()).str(), *yosys, "-q",
                             "-s", script, "-o", netlist},
                            folder.str(),
                            deadline});
  if (!result && hasPassed(deadline)) {
    llvm::consumeError(result.takeError());
    return makeProblem(ProblemKind::Limit, "synthesizing '" + top +
                                               "' passed the time limit; raise --timeout, or "
                                               "lower --dsp");
  }
  if (!result)
    return result.takeError();
  if (result->exitCode != 0)
    return makeProblem(ProblemKind::Crash, "Yosys failed on '" + top + "': " +
                                               StringRef(result->output).trim().take_back(400));
  return readJson(netlist);
}

llvm::Expected<Synthesis> synthesize(StringRef folder, const Deadline &deadline) {
  auto manifest = Manifest::read(folder);
  if (!manifest)
    return manifest.takeError();
  if (manifest->details.get("parts"))
    return makeProblem(ProblemKind::Unsupported,
                       "'--synthesize' takes one design, and layers that share hardware make "
                       "several; synthesize a single layer");
  const json::Array *sources = manifest->details.getArray("sources");
  const json::Array *kernels = manifest->details.getArray("kernels");
  if (!sources || !kernels)
    return makeProblem(ProblemKind::BadInput, "the manifest needs 'sources' and 'kernels'", folder);
  std::string files = llvm::join(
      llvm::map_range(*sources,
                      [](const json::Value &source) { return source.getAsString().value_or(""); }),
      " ");

  Synthesis synthesis;
  for (const json::Value &kernel : *kernels) {
    const json::Object *fields = kernel.getAsObject();
    StringRef top = fields ? fields->getString("axi_top").value_or("") : "";
    auto netlist = runYosys(folder, top, files, deadline);
    auto measured = netlist ? measureNetlist(*netlist, top) : netlist.takeError();
    if (!measured)
      return measured.takeError();
    synthesis.kernels.push_back(std::move(*measured));
    StringRef creator = netlist->getAsObject()->getString("creator").value_or("Yosys");
    synthesis.tool = creator.split(" (").first.str();
  }
  return synthesis;
}

} // namespace lockstep
