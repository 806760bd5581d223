#include "tools/OnnxImport.h"

#include "tools/Python.h"

#include "llvm/Support/Regex.h"

#include <cstring>

namespace lockstep {

namespace json = llvm::json;

void addImportingFlags(const Subcommand &command, Options &options) {
  command.list("--shape", options.shapes, "ARG=2x8", "The shape of an ONNX model's input");
  command.list("--input", options.inputFiles, "FILE",
               "The next input to import an ONNX model with");
}

bool isOnnxFile(llvm::StringRef program) {
  return program.ends_with_insensitive(".onnx") && !llvm::sys::fs::is_directory(program);
}

OnnxImport::OnnxImport(llvm::StringRef model, bool hasSamples)
    : model(model), hasSamples(hasSamples) {
  if (auto made = llvm::expectedToOptional(ScratchFolder::create()))
    folder.emplace(std::move(*made));
}

static std::vector<std::string> flagsOf(const Options &options) {
  std::vector<std::string> flags = {"--seed=" + std::to_string(options.seed.value_or(0))};
  for (auto [flag, values] : {std::pair("--input=", &options.inputFiles),
                              {"--shape=", &options.shapes},
                              {"--range=", &options.ranges}})
    for (const std::string &value : *values)
      flags.push_back(flag + value);
  if (options.cast.value_or(false))
    flags.emplace_back("--cast");
  if (!options.expectedFiles.empty())
    flags.emplace_back("--every-input");
  return flags;
}

static llvm::Error problemIn(const json::Object &error) {
  auto text = [&](llvm::StringRef key) { return error.getString(key).value_or("").str(); };
  auto problem = std::make_unique<Problem>();
  problem->kind = llvm::StringSwitch<ProblemKind>(text("kind"))
                      .Case("unsupported", ProblemKind::Unsupported)
                      .Case("unavailable", ProblemKind::Unavailable)
                      .Case("internal", ProblemKind::Internal)
                      .Default(ProblemKind::BadInput);
  problem->message = text("message");
  problem->location = text("location");
  problem->op = text("op");
  problem->layer = text("layer");
  return {std::move(problem)};
}

llvm::Expected<std::vector<std::string>> OnnxImport::import(const Options &options) const {
  if (!folder)
    return makeProblem(ProblemKind::BadInput,
                       "cannot create a temporary folder (is TMPDIR writable?)", model);
  if (llvm::Error error = options.validate({}))
    return error;
  std::string answerFile = joinPath(folder->path(), "import.json");
  std::vector<std::string> arguments = flagsOf(options);
  if (hasSamples)
    llvm::append_values(arguments, "--samples", "--cast");
  llvm::append_values(arguments, "--", model, folder->path().str(), answerFile);
  auto command = pythonCommand("lockstep.importers.onnx_command", arguments);
  if (!command)
    return command.takeError();
  command->deadline = options.deadline();
  options.onActivity({.program = model, .doing = "importing"});
  auto result = runCommand(*command);
  if (!result)
    return result.takeError();

  auto text = llvm::expectedToOptional(readFile(answerFile));
  auto answer = text ? llvm::expectedToOptional(json::parse((*text)->getBuffer())) : std::nullopt;
  const json::Object *fields = answer ? answer->getAsObject() : nullptr;
  if (!fields && result->exitCode < 0)
    return makeProblem(ProblemKind::Unsupported,
                       llvm::Twine("cannot import the model: the importer or ONNX Runtime died (") +
                           strsignal(-result->exitCode) + ")",
                       model);
  if (!fields) {
    llvm::StringRef output = llvm::StringRef(result->output).rtrim();
    return makeProblem(ProblemKind::Unavailable,
                       "'" + command->arguments.front() + "' cannot start the ONNX importer (" +
                           output.substr(output.rfind('\n') + 1) +
                           "); install Lockstep with its extra 'onnx' (pip install '.[onnx]'), and "
                           "name that Python in LOCKSTEP_PYTHON",
                       model);
  }
  if (const json::Object *error = fields->getObject("error"))
    return problemIn(*error);
  std::vector<std::string> notes;
  if (const json::Array *list = fields->getArray("notes"))
    for (const json::Value &note : *list)
      notes.push_back(note.getAsString().value_or("").str());
  return notes;
}

/// A line of the imported program means nothing to the user, who has the layer's name.
void OnnxImport::rename(std::string &text) const {
  llvm::Regex path(llvm::Regex::escape(folder->path()) +
                   "(/program[.]mlir(:[0-9]+:[0-9]+)?|/[a-z_0-9]+[.][a-z]+)?");
  std::string renamed;
  llvm::StringRef rest = text;
  for (llvm::SmallVector<llvm::StringRef> found; path.match(rest, &found);) {
    size_t start = found[0].data() - rest.data();
    renamed += rest.take_front(start).str() + model;
    rest = rest.drop_front(start + found[0].size());
  }
  text = renamed + rest.str();
}

Report OnnxImport::onCase(Options options, Work work) const {
  // The case has these now. Ranges go on to steer further sets of inputs.
  if (!hasSamples)
    options.inputFiles.clear();
  options.shapes.clear();
  options.onActivity = [&, announce = options.onActivity](Activity activity) {
    activity.program = model;
    announce(activity);
  };
  Report report = work(folder->path(), options);

  std::vector<std::string *> texts = {&report.program, &report.reason};
  auto addOutcome = [&](Outcome &each) {
    llvm::append_values(texts, &each.reason, &each.location);
  };
  for (std::string &text : llvm::concat<std::string>(report.errors, report.notes))
    texts.push_back(&text);
  for (Problem &problem : report.problems)
    llvm::append_values(texts, &problem.message, &problem.location);
  for (PathReport &path : report.paths) {
    addOutcome(path.outcome);
    for (StepReport &step : path.steps)
      addOutcome(step.outcome);
  }
  if (report.blame)
    addOutcome(report.blame->outcome);
  if (report.overflows)
    for (Overflow &overflow : *report.overflows)
      texts.push_back(&overflow.location);
  for (std::string *text : texts)
    rename(*text);
  return report;
}

Report OnnxImport::importAnd(const Options &options, Work work) const {
  auto notes = import(options);
  Report report = notes ? onCase(options, work) : Report{.program = model};
  if (notes)
    report.notes.insert(report.notes.begin(), notes->begin(), notes->end());
  else
    report.fail(takeProblem(notes.takeError()));
  return report;
}

} // namespace lockstep
