#include "golden/quantize/Quantize.h"

#include "compiler/quantize/PerToken.h"
#include "compiler/quantize/forms/Constants.h"
#include "compiler/quantize/forms/Prepare.h"
#include "compiler/quantize/static/Static.h"
#include "compiler/sizes/SizedTarget.h"
#include "golden/cases/Reproducer.h"
#include "golden/commands/WithCase.h"
#include "golden/quantize/Calibrate.h"
#include "golden/quantize/Drift.h"
#include "semantics/ir/Files.h"
#include "semantics/ir/Sizes.h"

#include "mlir/IR/Verifier.h"

using namespace mlir;

namespace lockstep {

using namespace quantize;

static constexpr llvm::StringLiteral heading = "# A case that Lockstep quantized.\n";

/// Only an earlier result may be replaced, and never the source.
static llvm::Error checkDestination(const Case &source) {
  StringRef folder = source.options.outputFolder;
  auto settings = llvm::expectedToOptional(readFile(joinPath(folder, "case.toml")));
  bool isEarlierResult = settings && (*settings)->getBuffer().starts_with(heading);
  auto isInFolder = [&](StringRef file) {
    StringRef name = llvm::sys::path::filename(file);
    return isCaseFile(name) && llvm::sys::fs::equivalent(file, joinPath(folder, name));
  };
  if (isInFolder(source.program) ||
      llvm::any_of(llvm::make_second_range(source.inputs), isInFolder) ||
      (!isEarlierResult && llvm::any_of(listFolder(folder), isInFolder)))
    return makeProblem(ProblemKind::BadInput,
                       "this would overwrite a case's files; name another folder", folder);
  return llvm::Error::success();
}

static llvm::Error writeCase(const Case &source, ModuleOp module, const Drift &drift) {
  auto staged = StagedFolder::create(source.options.outputFolder);
  if (!staged)
    return staged.takeError();
  StringRef draft = staged->path();
  if (llvm::Error error = writeProgram(joinPath(draft, "program.mlir"), module))
    return error;
  if (llvm::Error error = writeTensors(draft, "input", drift.firstInputs))
    return error;
  if (llvm::Error error = writeTensors(draft, "output", drift.firstOutputs))
    return error;
  if (llvm::Error error = writeCaseOptions({}, heading, draft))
    return error;
  return staged->publish(isCaseFile);
}

static llvm::Expected<Rewritten> rewritePerToken(const Case &source, func::FuncOp function,
                                                 const Scheme &scheme) {
  // Other constants, such as a broadcast bias, would only grow by being folded.
  auto isMultiplied = [](Value value) {
    return llvm::any_of(value.getUses(), [](OpOperand &use) {
      std::optional<Contraction> contraction = Contraction::match(use.getOwner());
      return contraction && (contraction->left == &use || contraction->right == &use);
    });
  };
  if (llvm::Error error =
          foldConstants(function, llvm::filter_to_vector(computedConstants(function), isMultiplied),
                        source.interpreterOptions()))
    return error;
  source.announce({}, "rounding weights");
  return quantizePerToken(function, scheme);
}

static llvm::Expected<Rewritten> rewriteStatically(const Case &source, func::FuncOp function,
                                                   const Scheme &scheme, ArrayRef<Inputs> samples,
                                                   double percentile) {
  auto fold = [&] {
    return foldConstants(function, computedConstants(function), source.interpreterOptions());
  };
  if (llvm::Error error = fold())
    return error;
  // Splitting lays bare the constants that bodies compute.
  splitBodies(function);
  if (llvm::Error error = fold())
    return error;
  Plan plan(function, scheme);
  if (llvm::Error error = calibrate(source, samples, percentile, plan))
    return error;
  source.announce({}, "rounding weights");
  return quantizeStatically(function, scheme, plan);
}

static llvm::Error checkValid(ModuleOp module) {
  DiagnosticCapture diagnostics(module.getContext());
  return succeeded(verify(module))
             ? llvm::Error::success()
             : diagnostics.take(ProblemKind::Internal, "the quantized program is invalid");
}

static llvm::Error padToMaxima(const Case &source, const Scheme &scheme) {
  auto steps = sizes::paddingSteps(*source.module, *source.options.entry);
  if (!steps)
    return steps.takeError();
  for (const Step &step : *steps)
    if (llvm::Error error = runStep(*source.module, step))
      return error;
  if (scheme.isPerToken || !source.module.get()->hasAttr(paddedAttribute))
    return llvm::Error::success();
  return makeProblem(ProblemKind::Unsupported,
                     "static scales would be calibrated on padding too; quantize a program with "
                     "run-time sizes with '--activations per-token'",
                     source.name);
}

static llvm::Error quantizeCase(Case &source, const Scheme &scheme, double percentile,
                                Report &report) {
  if (std::isnan(percentile) || percentile <= 50 || percentile > 100)
    return makeProblem(ProblemKind::BadInput,
                       "a percentile is above 50 and at most 100, such as 99.99");
  if (llvm::Error error = checkDestination(source))
    return error;
  if (llvm::Error error = padToMaxima(source, scheme))
    return error;
  auto function = prepare(*source.module, *source.options.entry);
  if (llvm::Error error = function ? scheme.validate(*function) : function.takeError())
    return error;

  std::vector<Inputs> samples;
  if (scheme.isPerToken && source.inputs.empty() && !source.signature.inputs.empty())
    report.notes.emplace_back("with no calibration data, only the weights' errors were measured");
  else if (llvm::Error error = readSamples(source, report.notes).moveInto(samples))
    return error;
  auto rewritten = scheme.isPerToken
                       ? rewritePerToken(source, *function, scheme)
                       : rewriteStatically(source, *function, scheme, samples, percentile);
  if (llvm::Error error = rewritten ? checkValid(*rewritten->module) : rewritten.takeError())
    return error;

  auto interface = Interface::of(*rewritten->module);
  auto drift =
      interface ? measureDrift(source, *rewritten, *interface, samples) : interface.takeError();
  if (llvm::Error error = drift ? writeCase(source, *rewritten->module, *drift) : drift.takeError())
    return error;
  describeDrift(*drift, *interface, report);
  report.ownFields["activations"] = scheme.isPerToken ? "per-token" : "static";
  report.ownFields["notes"] = report.notes;
  return llvm::Error::success();
}

Report quantizeProgram(StringRef program, const Options &options, const Scheme &scheme,
                       double percentile) {
  return withCase(program, options, [&](Case &source, Report &report) {
    return quantizeCase(source, scheme, percentile, report);
  });
}

} // namespace lockstep
