#include "compiler/OptionText.h"
#include "compiler/Remarks.h"
#include "compiler/Rewriting.h"
#include "compiler/schedules/Passes.h"
#include "semantics/ir/Files.h"
#include "semantics/ir/Nesting.h"

#include "mlir/Dialect/Transform/IR/TransformOps.h"
#include "mlir/Dialect/Transform/Transforms/TransformInterpreterUtils.h"
#include "mlir/Parser/Parser.h"

using namespace mlir;

namespace lockstep::schedules {

#define GEN_PASS_DEF_RUNSCHEDULE
#include "compiler/schedules/Passes.h.inc"

namespace {

struct Script {
  OwningOpRef<ModuleOp> module;
  transform::NamedSequenceOp main;
  SmallVector<StringRef> targets; ///< Empty if it is for all.

  static llvm::Expected<Script> load(StringRef path, MLIRContext *context) {
    auto file = readFile(path);
    if (llvm::Error error = file ? checkNesting((*file)->getBuffer(), path) : file.takeError())
      return error;
    Script script;
    DiagnosticCapture diagnostics(context);
    script.module = parseSourceString<ModuleOp>((*file)->getBuffer(), ParserConfig(context), path);
    if (!script.module)
      return diagnostics.take(ProblemKind::BadInput, "this is no transform script");
    if (llvm::Error error = checkNesting(*script.module, path))
      return error;
    auto refuse = [&](const Twine &cause) {
      return makeProblem(ProblemKind::BadInput, cause, path);
    };
    if (Attribute format = script.module.get()->getAttr("lockstep.format");
        format && format != Builder(context).getI64IntegerAttr(scheduleFormat))
      return refuse(llvm::formatv("this schedule has the format {0}, and this Lockstep reads {1}",
                                  format, scheduleFormat));
    if (Attribute targets = script.module.get()->getAttr("lockstep.targets")) {
      auto list = dyn_cast<ArrayAttr>(targets);
      for (Attribute each : list ? list.getValue() : ArrayRef(targets)) {
        if (!isa<StringAttr>(each) || !findTarget(cast<StringAttr>(each)))
          return refuse("'lockstep.targets' must be a list of paths, such as [\"x86\"]");
        script.targets.push_back(cast<StringAttr>(each));
      }
    }
    script.main = script.module->lookupSymbol<transform::NamedSequenceOp>(
        transform::TransformDialect::kTransformEntryPointSymbolName);
    if (!script.main || script.main.isExternal() || script.main.getNumArguments() != 1)
      return refuse("a schedule needs a 'transform.named_sequence @__transform_main' with a body "
                    "and one argument");
    return script;
  }

  bool onlyChooses() {
    return llvm::all_of(main.front().without_terminator(), [](Operation &op) {
      return op.getName().getStringRef() == "transform.lockstep.schedule";
    });
  }
};

struct RunSchedule : impl::RunScheduleBase<RunSchedule> {
  using Base::Base;

  LogicalResult run(ModuleOp module) {
    auto script = Script::load(unquoteOption(file), &getContext());
    if (!script)
      return emitError(UnknownLoc::get(&getContext()), llvm::toString(script.takeError()));
    if (!script->targets.empty() && !llvm::is_contained(script->targets, StringRef(target))) {
      addRemark(module, "the schedule was left out, since it is for " +
                            llvm::join(script->targets, " and "));
      return success();
    }
    return transform::applyTransformNamedSequence(module, script->main, ModuleOp(),
                                                  transform::TransformOptions());
  }

  void runOnOperation() override {
    if (failed(run(getOperation())))
      signalPassFailure();
  }
};

} // namespace

llvm::Error addSteps(std::vector<Step> &steps, ModuleOp module, StringRef target,
                     const CompileOptions &options, ArrayRef<StringRef> planners) {
  if (options.schedule.empty() && !module->hasAttr(choicesAttribute))
    return llvm::Error::success();
  auto planner = llvm::find_if(
      steps, [&](const Step &step) { return llvm::is_contained(planners, step.pass); });
  if (planner == steps.end())
    return makeProblem(
        ProblemKind::Unsupported,
        "a schedule needs linalg ops on tensors, and this program has none; give it the source",
        module);
  steps.insert(planner, Step::of(std::prev(planner, planner != steps.begin())->phase,
                                 "lockstep-place-schedules{target=" + target + "}"));
  if (options.schedule.empty())
    return llvm::Error::success();
  auto script = Script::load(options.schedule, module.getContext());
  if (!script)
    return script.takeError();
  // A script sees linalg, in one function.
  auto place = llvm::find_if(steps, [](const Step &step) {
    return !llvm::is_contained<ArrayRef<StringRef>>(
        {"lockstep-lower-tosa", "lockstep-choose-ports", "lockstep-isolate-entry"}, step.pass);
  });
  steps.insert(place, Step::of(place->phase,
                               "lockstep-run-schedule{target=" + target +
                                   " file=" + quoteOption(options.schedule) + "}",
                               script->onlyChooses() ? PassKind::Exact : PassKind::Reorders));
  return llvm::Error::success();
}

} // namespace lockstep::schedules
