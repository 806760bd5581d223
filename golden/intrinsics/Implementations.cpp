#include "golden/intrinsics/Implementations.h"

#include "compiler/intrinsics/declarations/Library.h"
#include "golden/Elements.h"
#include "golden/cases/Reproducer.h"
#include "golden/intrinsics/Declared.h"
#include "golden/intrinsics/Trial.h"
#include "golden/judge/Evidence.h"
#include "semantics/ir/Files.h"
#include "semantics/ir/TensorFile.h"

using namespace mlir;
using lockstep::intrinsics::CallShape;
using lockstep::intrinsics::Declaration;

namespace lockstep {

/// A program may come with records of its own, so they are not taken on trust.
static bool suits(const CallShape &shape, const Declaration &declaration) {
  auto isInstance = [](Type given, const intrinsics::Operand &operand) {
    auto tensor = dyn_cast<RankedTensorType>(given);
    if (!tensor)
      return given == operand.type;
    return tensor.hasStaticShape() && tensor.getNumElements() > 0 &&
           tensor.getElementType() == getElementTypeOrSelf(operand.type) &&
           succeeded(verifyCompatibleShape(given, operand.type));
  };
  return llvm::equal(shape.types, declaration.operands, isInstance) &&
         llvm::equal(shape.ranges, shape.types, [](const auto &range, Type type) {
           return !range || (type.isIntOrIndex() && range->low <= range->high);
         });
}

static std::vector<CallShape> shapesOf(const Declaration &declaration, ModuleOp lowered) {
  std::vector<CallShape> shapes = intrinsics::callShapesOf(lowered, declaration.name);
  if (!shapes.empty() || llvm::none_of(intrinsics::usesOf(lowered), [&](const auto &use) {
        return use.name == declaration.name;
      }))
    return shapes;
  CallShape &own = shapes.emplace_back();
  for (const intrinsics::Operand &operand : declaration.operands) {
    own.types.push_back(operand.type);
    own.ranges.push_back(operand.range);
  }
  return shapes;
}

static llvm::Error saveSample(const Sample &sample, const Tensor &actual, StringRef reproducer) {
  std::string folder = joinPath(reproducer, sampleFolder);
  if (llvm::Error error = writeTensors(folder, "operand", sample.operands))
    return error;
  if (llvm::Error error = writeTensor(joinPath(folder, "expected.npy"), sample.expected))
    return error;
  return writeTensor(joinPath(folder, "actual.npy"), actual);
}

static void blameImplementation(const Case &source, StringRef path, StringRef name,
                                const Trial &trial, Report &report) {
  if (report.blame)
    return;
  fileBlame(report, trial.sample ? BlameKind::WrongResult : BlameKind::Crash,
            {.name = path.str(), .outcome = trial.outcome}, "", {source, *source.module});
  if (std::optional<Blame> &blame = report.blame) {
    blame->intrinsic = name;
    if (!trial.sample || blame->reproducer.empty() || !source.options.compiledFolder.empty())
      return;
    if (llvm::Error error = saveSample(*trial.sample, trial.actual, blame->reproducer))
      report.notes.push_back("the sample was not saved: " + llvm::toString(std::move(error)));
    else
      blame->outcome.reason +=
          "\nthe reproducer's folder 'sample' has these operands and both results";
  }
}

static std::string describeOddities(StringRef path, const Declaration &declaration,
                                    ArrayRef<std::string> lines, int64_t samples) {
  constexpr size_t shown = 6;
  return llvm::formatv("{0}: '{1}' ({2}) differs from its meaning on special values alone, in {3} "
                       "of {4} samples:\n{5}{6}",
                       path, declaration.name, implementationOn(declaration, path), lines.size(),
                       samples, llvm::join(lines.take_front(shown), "\n"),
                       lines.size() > shown ? "\n..." : "");
}

static void recordSamples(StringRef path, StringRef name, int64_t samples, Report &report) {
  bool isListed = false;
  for (IntrinsicReport &use : report.intrinsics) {
    if (use.path == path && use.name == name) {
      use.samples = samples;
      isListed = true;
    }
  }
  if (!isListed && samples > 0)
    report.notes.push_back(llvm::formatv("{0}: '{1}' was run against its meaning on {2} samples",
                                         path, name, samples));
}

/// Every shape, up to the first that fails.
static llvm::Expected<Trial> tryShapes(const Case &source, const Target &target,
                                       const Declaration &declaration, ArrayRef<CallShape> shapes) {
  Trial all;
  for (const CallShape &shape : shapes) {
    if (!suits(shape, declaration))
      return makeProblem(ProblemKind::BadInput,
                         "the program was mapped onto another '" + declaration.name +
                             "' than this one; start from its source",
                         declaration.meaning);
    auto trial = Trial::run(source, target, declaration, shape);
    if (!trial)
      return trial;
    trial->samples += all.samples;
    trial->oddities.insert(trial->oddities.begin(), all.oddities.begin(), all.oddities.end());
    all = std::move(*trial);
    if (all.outcome.status != Status::Agree)
      break;
  }
  return all;
}

llvm::Expected<Implementations> Implementations::tryAll(const Case &source, const Target &target,
                                                        ModuleOp lowered, Report &report) {
  Implementations found;
  if (source.options.intrinsics.empty())
    return found;
  auto library = intrinsics::Library::load(lowered.getContext(), source.options.intrinsics);
  if (!library)
    return library.takeError();
  StringRef path = target.name();
  for (const Declaration &declaration : library->declarations()) {
    std::vector<CallShape> shapes = shapesOf(declaration, lowered);
    if (shapes.empty() || implementationOn(declaration, path).empty())
      continue;
    found.used.push_back(declaration.name);
    found.reorder |= declaration.reorders;
    auto trial = tryShapes(source, target, declaration, shapes);
    if (!trial)
      return trial.takeError();
    recordSamples(path, declaration.name, trial->samples, report);
    if (isFinding(trial->outcome.status)) {
      blameImplementation(source, path, declaration.name, *trial, report);
      found.finding = trial->outcome;
      break;
    }
    if (trial->outcome.status != Status::Agree)
      report.warnings.push_back(
          llvm::formatv("{0}: '{1}' is unchecked, since it was not run against its meaning: {2}",
                        path, declaration.name, trial->outcome.reason));
    if (!trial->oddities.empty()) {
      found.warned.push_back(declaration.name);
      report.warnings.push_back(
          describeOddities(path, declaration, trial->oddities, trial->samples));
    }
  }
  return found;
}

static std::string listNames(ArrayRef<std::string> names) {
  return "'" + llvm::join(names, "', '") + "'";
}

/// Ordinary inputs lead to zeros of either sign, and to overflow.
static void excuseSpecialResults(const Tensor &accepted, Tensor &actual) {
  if (!holdsFloats(actual) || accepted.type() != actual.type() ||
      accepted.bytes() == actual.bytes())
    return;
  for (int64_t position = 0, size = actual.size(); position < size; ++position)
    if (isSpecialDifference(accepted, actual, position))
      actual.setBits(position, accepted.bits(position));
}

void Implementations::excuse(ArrayRef<InputSet> sets, const Results &accepted, Results &actual,
                             StringRef path, Report &report) const {
  if (warned.empty())
    return;
  for (auto [set, right, found] : llvm::zip(sets, accepted, actual)) {
    if (set.name == nameOf(Probe::Special)) {
      found = right;
      report.notes.push_back(llvm::formatv(
          "{0}: the back end's results on the special inputs were not compared, since {1} {2} on "
          "such values",
          path, listNames(warned), warned.size() == 1 ? "differs" : "differ"));
    } else if (set.name != givenName) {
      for (auto [expected, output] : llvm::zip(right, found))
        excuseSpecialResults(expected, output);
    }
  }
}

std::string Implementations::describeDoubt() const {
  if (!warned.empty())
    return "; the warning on " + listNames(warned) + " may explain it";
  return used.empty() ? ""
                      : "; the fault may also lie in the implementation of " + listNames(used) +
                            ", on values that no sample had";
}

llvm::Error adoptIntrinsics(const Case &source, const Target &target, ModuleOp lowered,
                            Report &report) {
  if (llvm::Error error = reportUses(source, target.name(), lowered, report))
    return error;
  auto tried = Implementations::tryAll(source, target, lowered, report);
  if (!tried)
    return tried.takeError();
  if (const std::optional<Outcome> &finding = tried->finding)
    report.conclude(finding->status, finding->reason);
  return llvm::Error::success();
}

} // namespace lockstep
