#include "golden/passes/UserPasses.h"

#include "golden/intrinsics/LinkedFunctions.h"
#include "golden/judge/Pipeline.h"
#include "golden/passes/OptTool.h"
#include "golden/passes/PassKinds.h"
#include "golden/passes/Plugins.h"
#include "golden/passes/Replay.h"
#include "golden/passes/Vetting.h"
#include "golden/report/Report.h"
#include "semantics/ir/Files.h"
#include "semantics/ir/Json.h"

using namespace mlir;

namespace lockstep {

namespace fs = llvm::sys::fs;

llvm::Expected<OwningOpRef<ModuleOp>> loadSource(const CaseFiles &files, MLIRContext *context,
                                                 std::vector<std::string> &notes) {
  const Options &options = files.options;
  if (files.name == options.log)
    return nullptr;
  auto module = loadProgram(files.program, context);
  if (llvm::Error error =
          module ? giveMeanings(**module, options.intrinsics) : llvm::Error::success())
    return error;
  if (module || !fs::is_regular_file(files.program))
    return module;
  if (!options.log.empty()) {
    notes.push_back("the program was left aside: " + llvm::toString(module.takeError()));
    return nullptr;
  }
  if (options.optTool.empty())
    return module;
  llvm::consumeError(module.takeError());
  return loadThroughTool(files, context);
}

static llvm::Expected<Lowering> runSteps(const CaseFiles &files, ModuleOp module) {
  const Options &options = files.options;
  auto steps = splitPipeline(*options.pipeline);
  if (!steps)
    return steps.takeError();
  bool fromCase = !options.pipelinePlace.empty();
  if (std::string objection = fromCase ? objectionTo(*options.pipeline) : ""; !objection.empty())
    return makeProblem(ProblemKind::BadInput, "a case may not hold this pipeline: " + objection +
                                                  "; if you trust it, give it with --pipeline");
  bool untrusted = fromCase || (fs::is_directory(files.name) && holdsScript(module));
  if (llvm::Error error = untrusted ? vetScripts(module) : llvm::Error::success())
    return error;
  if (!options.optTool.empty())
    return runThroughTool(files, module, std::move(*steps), untrusted);
  return Lowering::run(files, module, pipelinePath, std::move(*steps), {}, untrusted);
}

llvm::Expected<Lowering> runPipeline(const CaseFiles &files, ModuleOp module) {
  auto lowering = runSteps(files, module);
  if (lowering && (!lowering->failure || lowering->failure->kind != ProblemKind::BadInput))
    return lowering;
  Problem problem = lowering ? *lowering->failure : takeProblem(lowering.takeError());
  if (problem.location.empty())
    problem.location = files.options.pipelinePlace;
  if (files.options.optTool.empty() && StringRef(problem.message).contains("registered pass"))
    problem.message += "; a pass of your own needs --load-pass-plugin or --opt-tool";
  return llvm::make_error<Problem>(problem);
}

static llvm::Expected<Lowering> findSteps(const CaseFiles &files, ModuleOp source,
                                          MLIRContext *context) {
  const Options &options = files.options;
  if (options.log.empty())
    return options.against ? replayFile(*options.against, source) : runPipeline(files, source);
  options.onActivity({files.name, pipelinePath.str(), "reading the log"});
  auto log = DumpLog::read(options.log);
  if (!log)
    return log.takeError();
  return replayLog(*log, source, context);
}

/// Each level is slower to interpret than the one above. With a level as a phase, a big program is
/// checked as far down as time allows.
static StringRef levelOf(ModuleOp form) {
  bool hasLinalg = false;
  bool hasTensors = false;
  form.walk([&](Operation *op) {
    hasLinalg |= op->getName().getDialectNamespace() == "linalg";
    hasTensors |= llvm::any_of(op->getOperandTypes(), llvm::IsaPred<TensorType>);
  });
  if (hasLinalg)
    return hasTensors ? "tensors" : "buffers";
  return form.getOps<LLVM::LLVMFuncOp>().empty() ? "loops" : "llvm";
}

llvm::Expected<Lowering> traceUserPasses(const CaseFiles &files, ModuleOp source,
                                         MLIRContext *context, std::vector<std::string> &notes) {
  auto lowering = findSteps(files, source, context);
  if (!lowering)
    return lowering;
  llvm::append_range(notes, classifySteps(files.options.passKinds, *lowering));
  for (auto [position, form] : llvm::enumerate(lowering->forms))
    if (form)
      lowering->steps[position].phase = levelOf(*form);
  return lowering;
}

std::string quoteForShell(StringRef text) {
  if (llvm::all_of(text, [](char c) { return llvm::isAlnum(c) || StringRef("/._-+").contains(c); }))
    return text.str();
  std::string quoted = "'";
  for (unsigned char c : text) {
    if (c == '\'')
      quoted += "'\\''";
    else
      quoted += c < ' ' || c == 0x7F ? ' ' : static_cast<char>(c);
  }
  return quoted + "'";
}

llvm::Expected<std::string> noteNeededFlags(StringRef folder, const Options &options) {
  std::vector<std::string> flags;
  if (StringRef tool = options.optTool; !tool.empty())
    flags.push_back("--opt-tool " +
                    quoteForShell(tool.contains('/') ? absolutePath(tool) : tool.str()));
  for (const std::string &plugin : options.dialectPlugins)
    flags.push_back("--load-dialect-plugin " + quoteForShell(absolutePath(plugin)));
  for (const std::string &plugin : options.passPlugins)
    flags.push_back("--load-pass-plugin " + quoteForShell(absolutePath(plugin)));
  if (options.maxMemory)
    flags.push_back("--max-memory " + std::to_string(*options.maxMemory));
  if (options.pipeline && options.log.empty() && !objectionTo(*options.pipeline).empty())
    flags.push_back("--pipeline " + quoteForShell(*options.pipeline));
  if (flags.empty())
    return "";

  std::string all = llvm::join(flags, " ");
  std::string path = joinPath(folder, "case.toml");
  auto settings = readFile(path);
  if (llvm::Error error = settings
                              ? writeFile(path, (*settings)->getBuffer().str() +
                                                    "# Check it with " + asJsonText(all) + "\n")
                              : settings.takeError())
    return error;
  return all;
}

} // namespace lockstep
