#include "golden/passes/OptTool.h"

#include "golden/judge/Pipeline.h"
#include "golden/passes/FormReader.h"
#include "golden/passes/Plugins.h"
#include "golden/passes/Worker.h"
#include "golden/report/Report.h"
#include "semantics/ir/Files.h"
#include "semantics/ir/Temporary.h"
#include "semantics/ir/Weights.h"

#include "llvm/Support/Program.h"

#include <unistd.h>

using namespace mlir;

namespace lockstep {

namespace fs = llvm::sys::fs;

namespace {

struct ToolRun {
  Ending ending;
  std::string ir; ///< What it wrote.

  bool succeeded() const { return exitedWith(0) && !ir.empty(); }
  bool exitedWith(int code) const { return ending.cause == Ending::Exit && ending.code == code; }
};

class OptTool {
public:
  static llvm::Expected<OptTool> find(const Options &options);

  /// Gives the tool `flags` and the IR that `input` holds.
  llvm::Expected<ToolRun> run(StringRef input, ArrayRef<std::string> flags) const;
  /// Fails as `BadInput` unless the tool can read `input` and print it in generic form.
  llvm::Expected<std::string> reprint(StringRef input, StringRef origin) const;
  /// Finds out from a second run why `failed` did not succeed.
  llvm::Error diagnose(const ToolRun &failed, StringRef input, StringRef pipeline,
                       Lowering &lowering) const;
  /// The form that `ir` holds.
  llvm::Expected<OwningOpRef<ModuleOp>> read(StringRef ir, const TextPlace &place,
                                             FormReader &reader) const;

  std::vector<std::string> command;
  Allowance allowance;
  ScratchFolder scratch;
};

} // namespace

static constexpr const char *genericFlag = "--mlir-print-op-generic";
/// Beyond these bytes, the tool sees only the weights' names.
static constexpr size_t mostWeightsAsText = 8 << 20;

llvm::Expected<OptTool> OptTool::find(const Options &options) {
  auto path = llvm::sys::findProgramByName(options.optTool);
  if (!path || !fs::can_execute(*path) || fs::is_directory(*path))
    return makeProblem(ProblemKind::BadInput,
                       "--opt-tool must name a program that takes mlir-opt's flags; this is none",
                       options.optTool);
  std::vector<std::string> command = {*path, "--allow-unregistered-dialect",
                                      "--mlir-disable-threading", "--mlir-print-debuginfo"};
  for (const std::string &plugin : options.dialectPlugins)
    command.push_back("--load-dialect-plugin=" + absolutePath(plugin));
  for (const std::string &plugin : options.passPlugins)
    command.push_back("--load-pass-plugin=" + absolutePath(plugin));
  auto scratch = ScratchFolder::create();
  if (!scratch)
    return scratch.takeError();
  return OptTool{std::move(command), Allowance::of(options), std::move(*scratch)};
}

llvm::Expected<ToolRun> OptTool::run(StringRef input, ArrayRef<std::string> flags) const {
  std::string from = joinPath(scratch.path(), "input.mlir");
  std::string to = joinPath(scratch.path(), "output.mlir");
  if (llvm::Error error = writeFile(from, input))
    return error;
  std::ignore = fs::remove(to);
  std::vector<std::string> texts = command;
  llvm::append_range(texts, flags);
  texts.insert(texts.end(), {from, "-o", to});
  auto worker = Worker::start(
      [&](Worker::Send) {
        std::vector<char *> arguments;
        llvm::transform(texts, std::back_inserter(arguments),
                        [](std::string &text) { return text.data(); });
        arguments.push_back(nullptr);
        execv(arguments.front(), arguments.data());
        perror(arguments.front());
        _exit(127);
      },
      allowance.bytes);
  if (!worker)
    return worker.takeError();
  (*worker)->receive(allowance.deadline());
  ToolRun result{(*worker)->ending()};
  if (auto written = llvm::expectedToOptional(readFile(to)))
    result.ir = (*written)->getBuffer();
  if (llvm::Error error =
          result.succeeded() ? llvm::Error::success() : checkToolHadRoom(result.ending.output))
    return error;
  return result;
}

/// The first error that a tool printed, with no message if there is none.
static Problem firstError(StringRef output, ProblemKind kind) {
  Problem problem;
  problem.kind = kind;
  auto [before, after] = output.split("error: ");
  problem.message = after.split('\n').first.trim();
  StringRef place = before.substr(before.rfind('\n') + 1).rtrim(": ");
  if (!after.empty() && !place.starts_with("<unknown>") && !place.starts_with("MLIR Textual"))
    problem.location = place;
  return problem;
}

llvm::Expected<std::string> OptTool::reprint(StringRef input, StringRef origin) const {
  auto plain = run(input, {genericFlag});
  if (!plain)
    return plain.takeError();
  // mlir-opt carries on without a plugin that it cannot load.
  StringRef output = plain->ending.output;
  if (size_t at = output.find("Failed to load"); at != StringRef::npos)
    return makeProblem(ProblemKind::BadInput, output.substr(at).split('\n').first, command.front());
  if (plain->succeeded())
    return std::move(plain->ir);
  std::string cause = firstError(output, ProblemKind::BadInput).message;
  return makeProblem(
      ProblemKind::BadInput,
      "'" + command.front() + "' cannot read and print this, with no pass: " +
          (cause.empty() ? "it " + plain->ending.asProblem(allowance).message : cause),
      origin);
}

llvm::Error OptTool::diagnose(const ToolRun &failed, StringRef input, StringRef pipeline,
                              Lowering &lowering) const {
  const Step &step = lowering.steps[lowering.forms.size()];
  StringRef output = failed.ending.output;
  Problem &failure = lowering.failure.emplace(failed.ending.asProblem(allowance));
  failure.message.insert(0, "'" + step.pass + "' ");
  if (!failed.exitedWith(1) || output.contains("LLVM ERROR"))
    return llvm::Error::success();

  // Exit code 1 stands for a bad pipeline, invalid IR, a refusal, or a call of `exit`.
  auto second = run(input, {pipeline.str(), genericFlag, "--verify-each=false",
                            "--mlir-print-ir-before-all", "--mlir-print-ir-after-all"});
  if (!second)
    return second.takeError();
  StringRef dumps = second->ending.output;
  bool started = second->ending.isCut || dumps.contains("IR Dump ");
  if (second->succeeded()) {
    failure = firstError(output, ProblemKind::InvalidIr);
    lowering.wreck = std::move(second->ir);
  } else if (!started) {
    failure.kind = ProblemKind::BadInput;
    failure.message = "'" + command.front() + "' " + describeBadPass(step, output);
  } else if (output.contains("error: ") || dumps.contains(" Failed ")) {
    failure = firstError(output, ProblemKind::Unsupported);
  }
  return llvm::Error::success();
}

static llvm::Expected<OwningOpRef<ModuleOp>> readModule(StringRef ir, const TextPlace &place,
                                                        FormReader &reader) {
  auto op = reader.read(ir, place, /*relocate=*/false);
  if (!op)
    return op.takeError();
  if (!isa<ModuleOp>(op->get()))
    return makeProblem(ProblemKind::Unsupported, "it is not a module", place.file);
  OwningOpRef<ModuleOp> form = cast<ModuleOp>(op->release());
  if (llvm::Error error = verifyForeignForm(*form))
    return error;
  return form;
}

llvm::Expected<OwningOpRef<ModuleOp>> OptTool::read(StringRef ir, const TextPlace &place,
                                                    FormReader &reader) const {
  auto form = readModule(ir, place, reader);
  if (form)
    return form;
  // Between versions of MLIR, an op's usual syntax often outlasts its generic form.
  auto usual = llvm::expectedToOptional(run(ir, {}));
  auto again =
      usual ? llvm::expectedToOptional(readModule(usual->ir, place, reader)) : std::nullopt;
  if (!again)
    return form;
  llvm::consumeError(form.takeError());
  return std::move(*again);
}

llvm::Expected<OwningOpRef<ModuleOp>> loadThroughTool(const CaseFiles &files,
                                                      MLIRContext *context) {
  auto tool = OptTool::find(files.options);
  auto text = tool ? readFile(files.program) : tool.takeError();
  auto ir = text ? tool->reprint((*text)->getBuffer(), files.program) : text.takeError();
  if (!ir)
    return ir.takeError();
  // Locations are to name the user's file, and not the copy.
  std::string copy = joinPath(tool->scratch.path(), "input.mlir");
  FormReader reader(context, nullptr);
  auto module = tool->read(*ir, {files.program + " in generic form"}, reader);
  if (!module)
    return module;
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](FileLineColLoc at) {
    return at.getFilename() == copy
               ? FileLineColLoc::get(context, files.program, at.getLine(), at.getColumn())
               : at;
  });
  replacer.recursivelyReplaceElementsIn(**module, /*replaceAttrs=*/false, /*replaceLocs=*/true);
  return module;
}

llvm::Expected<Lowering> runThroughTool(const CaseFiles &files, ModuleOp module,
                                        std::vector<Step> steps, bool untrusted) {
  auto tool = OptTool::find(files.options);
  if (!tool)
    return tool.takeError();
  Lowering lowering{.original = module.clone(), .steps = std::move(steps)};
  FormReader reader(module.getContext(), module);
  std::string ir;
  llvm::raw_string_ostream os(ir);
  size_t weightBytes = 0;
  for (DenseResourceElementsAttr weight : weightsOf(module))
    weightBytes += dataOf(weight).size();
  if (weightBytes > mostWeightsAsText)
    printWithoutWeights(module, os, OpPrintingFlags().enableDebugInfo());
  else
    module.print(os, OpPrintingFlags().enableDebugInfo());

  std::string preloads; // What these load dies with each process, so every later one repeats them.
  for (const Step &step : lowering.steps) {
    if (untrusted && StringRef(ir).contains("apply_registered_pass"))
      return makeProblem(ProblemKind::BadInput,
                         "with --opt-tool, a case's script may not apply passes; if you trust it, "
                         "check the .mlir file itself with --pipeline",
                         files.program);
    files.options.onActivity({files.name, pipelinePath.str(), "running '" + step.pass + "'"});
    std::string pipeline = "--pass-pipeline=builtin.module(" + preloads + step.pipeline + ")";
    if (step.pass == "transform-preload-library")
      preloads += step.pipeline + ",";
    auto run = tool->run(ir, {pipeline, genericFlag});
    if (!run)
      return run.takeError();
    if (!run->succeeded()) {
      // The pass is cleared if the tool fails without it.
      std::string origin =
          lowering.forms.empty() ? files.program : "the IR before '" + step.pass + "'";
      if (llvm::Error error = tool->reprint(ir, origin).takeError())
        return error;
      if (llvm::Error error = tool->diagnose(*run, ir, pipeline, lowering))
        return error;
      break;
    }
    if (run->ir == ir)
      lowering.forms.emplace_back();
    else if (auto form = tool->read(run->ir, {"the IR after '" + step.pass + "'"}, reader))
      lowering.add(std::move(*form));
    else
      lowering.add(UnreadForm{takeProblem(form.takeError()), run->ir});
    ir = std::move(run->ir);
  }
  return lowering;
}

} // namespace lockstep
