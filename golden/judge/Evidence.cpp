#include "golden/judge/Evidence.h"

#include "golden/cases/Reproducer.h"
#include "golden/passes/PassKinds.h"
#include "golden/passes/UserPasses.h"
#include "semantics/ir/Files.h"
#include "semantics/ir/Json.h"
#include "semantics/ir/Weights.h"

using namespace mlir;

namespace lockstep {

/// Writes the IR that `steps` steps left. An entry that has become an `llvm.func` gets a record of
/// its earlier type, so that the file runs by itself.
static llvm::Error writeForm(StringRef path, const Evidence &evidence, size_t steps) {
  const Lowering &lowering = *evidence.lowering;
  if (steps > lowering.forms.size())
    return lowering.wreck.empty() ? llvm::Error::success() : writeFile(path, lowering.wreck);
  if (auto unread = lowering.unread.find(steps - 1);
      unread != lowering.unread.end() && !unread->second.text.empty())
    return writeFile(path, unread->second.text);
  if (!lowering.before(steps))
    return llvm::Error::success();

  auto entryOf = [&](ModuleOp form) {
    auto entry =
        form ? llvm::expectedToOptional(findEntry(form, evidence.files.options.entry.value_or("")))
             : std::nullopt;
    return entry ? entry->getOperation() : nullptr;
  };
  OwningOpRef<ModuleOp> form = lowering.before(steps).clone();
  Operation *entry = entryOf(*form);
  bool needsType = isa_and_nonnull<LLVM::LLVMFuncOp>(entry) && !entry->hasAttr(signatureAttribute);
  while (needsType && steps > 0) {
    auto earlier = dyn_cast_if_present<func::FuncOp>(entryOf(lowering.before(--steps)));
    if (!earlier)
      continue;
    if (llvm::none_of(
            llvm::concat<const Type>(earlier.getArgumentTypes(), earlier.getResultTypes()),
            llvm::IsaPred<TensorType>))
      entry->setAttr(loweredFromAttribute, TypeAttr::get(earlier.getFunctionType()));
    break;
  }
  return writeProgram(path, *form);
}

static llvm::Error copyWithProgram(CaseFiles files, ModuleOp program, StringRef folder) {
  auto scratch = ScratchFolder::create();
  if (!scratch)
    return scratch.takeError();
  files.program = joinPath(scratch->path(), "program.mlir");
  llvm::Error error = writeProgram(files.program, program);
  return error ? std::move(error) : copyCase(files, folder);
}

/// The passes behind a log or a second file cannot be run again, so their reproducer compares the
/// source with `after.mlir`.
static llvm::Error copyAsPair(CaseFiles files, const Evidence &evidence, StringRef folder) {
  const Lowering &lowering = *evidence.lowering;
  size_t last = evidence.suspects.back();
  ArrayRef<Step> steps = ArrayRef(lowering.steps).take_front(last + 1);
  ModuleOp source = evidence.source;
  if (!source || llvm::any_of(steps, [](const Step &s) { return s.kind == PassKind::Quantizes; })) {
    source = lowering.before(evidence.suspects.front());
    steps = steps.drop_front(evidence.suspects.front());
  }
  if (!source)
    return makeProblem(ProblemKind::Unsupported, "the log shows no IR that can be read");
  files.options.pipeline.reset();
  files.options.against.reset();
  files.options.passKinds.clear();
  if (last < lowering.forms.size()) {
    auto loosest = llvm::max_element(steps, [](const Step &a, const Step &b) {
      return std::pair(a.kind, a.ulps) < std::pair(b.kind, b.ulps);
    });
    files.options.against = "after.mlir";
    files.options.passKinds = {"after.mlir=" + describeKind(*loosest)};
  }
  return copyWithProgram(files, source, folder);
}

static llvm::Error copyFiles(CaseFiles files, const Evidence &evidence, StringRef path,
                             StringRef folder) {
  Options &options = files.options;
  options.paths.clear();
  if (path == pipelinePath) {
    options.intrinsics.clear();
    return !options.log.empty() || options.against ? copyAsPair(files, evidence, folder)
                                                   : copyCase(files, folder);
  }
  // The user's passes are left out, and the source may be a form that they made.
  bool mayBeMade = hasUserPasses(options);
  options.paths = {path.str()};
  options.pipeline.reset();
  options.against.reset();
  return mayBeMade ? copyWithProgram(files, evidence.source, folder) : copyCase(files, folder);
}

static llvm::Error saveReproducer(Blame &found, const Evidence &evidence) {
  CaseFiles files = evidence.files;
  if (evidence.inputs)
    files.inputs.clear();
  if (found.kind != BlameKind::ExpectedOutput)
    files.expected.clear();

  if (found.reproducer.empty())
    if (llvm::Error error = createReproducerFolder().moveInto(found.reproducer))
      return error;
  StringRef folder = found.reproducer;
  if (llvm::Error error = copyFiles(files, evidence, found.path, folder))
    return error;
  found.reproducerFlags = flagsFor(folder, files.options);
  if (found.path == pipelinePath)
    if (llvm::Error error = noteNeededFlags(folder, files.options).moveInto(found.reproducerFlags))
      return error;
  if (std::string compiled = compiledFolderOf(folder); !compiled.empty())
    found.reproducerFlags = "--compiled " + quoteForShell(compiled);
  if (llvm::Error error = evidence.inputs ? writeTensors(folder, "input", *evidence.inputs)
                                          : llvm::Error::success())
    return error;
  if (evidence.suspects.empty())
    return llvm::Error::success();
  if (llvm::Error error =
          writeForm(joinPath(folder, "before.mlir"), evidence, evidence.suspects.front()))
    return error;
  return writeForm(joinPath(folder, "after.mlir"), evidence, evidence.suspects.back() + 1);
}

/// The IR that `steps` steps left, without its large constants.
static llvm::json::Value drawForm(const Lowering &lowering, size_t steps) {
  constexpr size_t longest = 4 << 20;
  std::string text;
  llvm::raw_string_ostream os(text);
  if (steps > lowering.forms.size())
    os << lowering.wreck;
  else if (auto unread = lowering.unread.find(steps - 1); unread != lowering.unread.end())
    os << unread->second.text;
  else if (ModuleOp form = lowering.before(steps))
    printWithoutWeights(form, os,
                        OpPrintingFlags().elideLargeElementsAttrs(64).elideLargeResourceString(64));
  return asJsonText(
      text.size() > longest ? text.substr(0, longest) + "\n// The reproducer has the rest." : text);
}

void fileBlame(Report &report, BlameKind kind, const PathReport &path, StringRef inputs,
               const Evidence &evidence) {
  if (report.blame)
    return;
  Blame found{.kind = kind, .outcome = path.outcome, .path = path.name};
  found.inputs = inputs;
  found.reproducer = evidence.files.options.reproducerFolder;
  if (evidence.suspects.size() == 1) {
    found.step = evidence.suspects.front();
    found.pass = evidence.lowering->steps[*found.step].pass;
  } else {
    for (size_t step : evidence.suspects)
      found.candidates.emplace_back(step, evidence.lowering->steps[step].pass);
  }
  if (evidence.files.options.drawsReport && !evidence.suspects.empty()) {
    report.drawings["before"] = drawForm(*evidence.lowering, evidence.suspects.front());
    report.drawings["after"] = drawForm(*evidence.lowering, evidence.suspects.back() + 1);
  }
  bool isWanted = !found.reproducer.empty() || evidence.files.options.savesReproducer;
  if (llvm::Error error = isWanted ? saveReproducer(found, evidence) : llvm::Error::success()) {
    report.notes.push_back("no reproducer was saved: " + llvm::toString(std::move(error)));
    found.reproducer.clear();
  }
  report.blame = std::move(found);
}

} // namespace lockstep
