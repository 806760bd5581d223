#include "golden/judge/Lowering.h"

#include "golden/judge/Pipeline.h"
#include "golden/passes/FormChannel.h"
#include "golden/passes/Vetting.h"
#include "golden/passes/Worker.h"
#include "semantics/ir/Weights.h"

using namespace mlir;

namespace lockstep {

namespace {

/// Opens the child's message on a step.
enum class Tag : char {
  Unchanged,
  Changed, ///< The bytecode follows.
  Failed,  ///< The problem's kind follows, then its fields and the IR, each ended by a zero byte.
};

} // namespace

static std::string tagged(Tag tag, StringRef body = {}) {
  return static_cast<char>(tag) + body.str();
}

static std::string encodeFailure(const Problem &problem, ModuleOp module) {
  std::string body(1, static_cast<char>(problem.kind));
  llvm::raw_string_ostream os(body);
  os << problem.message.c_str() << '\0' << problem.location.c_str() << '\0' << problem.layer.c_str()
     << '\0';
  if (problem.kind == ProblemKind::InvalidIr)
    printWithoutWeights(module, os, OpPrintingFlags().printGenericOpForm());
  return tagged(Tag::Failed, body);
}

static void decodeFailure(StringRef body, Lowering &lowering) {
  Problem &problem = lowering.failure.emplace();
  problem.kind = static_cast<ProblemKind>(body.front());
  body = body.drop_front();
  for (std::string *field :
       {&problem.message, &problem.location, &problem.layer, &lowering.wreck}) {
    auto [text, rest] = body.split('\0');
    *field = text;
    body = rest;
  }
}

static void runInChild(ModuleOp module, ArrayRef<Step> steps, FormChannel &channel,
                       Worker::Send send) {
  channel.renameAltered(module);
  for (const Step &step : steps) {
    OperationFingerPrint before(module);
    if (llvm::Error error = runStep(module, step))
      return send(encodeFailure(takeProblem(std::move(error)), module));
    channel.renameAltered(module);
    send(before == OperationFingerPrint(module) ? tagged(Tag::Unchanged)
                                                : tagged(Tag::Changed, channel.encode(module)));
  }
}

Lowering Lowering::run(const CaseFiles &files, ModuleOp module, StringRef path,
                       std::vector<Step> steps, const Deadline &deadline, bool confined) {
  Lowering lowering{.original = module.clone(), .steps = std::move(steps)};
  Allowance allowance = Allowance::of(files.options);
  FormChannel channel(module);
  auto worker = Worker::start(
      [&](Worker::Send send) {
        if (confined)
          confineProcess();
        runInChild(module, lowering.steps, channel, send);
      },
      allowance.bytes);
  if (!worker)
    lowering.failure = takeProblem(worker.takeError());

  while (!lowering.failure && lowering.forms.size() < lowering.steps.size()) {
    const std::string &pass = lowering.steps[lowering.forms.size()].pass;
    files.options.onActivity({files.name, path.str(), "running '" + pass + "'"});
    std::optional<std::string> message =
        (*worker)->receive(deadline ? deadline : allowance.deadline());
    if (!message) {
      lowering.failure = (*worker)->ending().asProblem(allowance);
      lowering.failure->message.insert(0, "'" + pass + "' ");
      break;
    }
    auto tag = static_cast<Tag>(message->front());
    StringRef body = StringRef(*message).drop_front();
    if (tag == Tag::Failed)
      decodeFailure(body, lowering);
    else if (tag == Tag::Unchanged)
      lowering.forms.emplace_back();
    else if (auto form = channel.decode(body))
      lowering.forms.push_back(std::move(*form));
    else
      lowering.add(UnreadForm{takeProblem(form.takeError())});
  }
  if (lowering.failure && lowering.failure->kind == ProblemKind::BadInput) {
    // MLIR prints what is wrong with a pass's options, and does not return it.
    (*worker)->receive(allowance.deadline());
    lowering.failure->message =
        describeBadPass(lowering.steps[lowering.forms.size()],
                        (*worker)->ending().output + lowering.failure->message);
  }
  return lowering;
}

llvm::Expected<Lowering> Lowering::run(const Case &source, const Target &target,
                                       const Deadline &deadline) {
  source.announce(target.name(), "choosing steps");
  auto steps = target.steps(*source.module, source.options.forCompiler());
  if (!steps)
    return steps.takeError();
  Lowering lowering = run(source, *source.module, target.name(), std::move(*steps), deadline);
  if (!lowering.unread.empty()) {
    const auto &[step, form] = *lowering.unread.begin();
    return makeProblem(ProblemKind::Internal, "the IR after '" + lowering.steps[step].pass +
                                                  "' cannot be read back: " + form.why.message);
  }
  if (std::optional<Problem> &failure = lowering.failure) {
    if (failure->kind == ProblemKind::Crash) {
      failure->kind = ProblemKind::Internal;
      failure->message.insert(0, "Lockstep's own pass ");
    } else if (failure->kind == ProblemKind::Limit) {
      failure->message = "the time limit (--timeout) passed while '" +
                         lowering.steps[lowering.forms.size()].pass + "' ran";
    }
  }
  lowering.last = lowering.before(lowering.forms.size()).clone();
  return lowering;
}

std::vector<size_t> Lowering::changedSteps(size_t from, size_t to) const {
  std::vector<size_t> found;
  llvm::copy_if(llvm::seq(from, to), std::back_inserter(found),
                [&](size_t step) { return changed(step); });
  return found;
}

ModuleOp Lowering::before(size_t step) const {
  for (size_t earlier = step; earlier > 0; --earlier)
    if (forms[earlier - 1])
      return *forms[earlier - 1];
  return *original;
}

void Lowering::add(OwningOpRef<ModuleOp> form) {
  size_t previous = forms.size();
  while (previous > 0 && !changed(previous - 1))
    --previous;
  ModuleOp earlier = previous > 0 ? *forms[previous - 1] : *original;
  if (earlier &&
      OperationEquivalence::isEquivalentTo(earlier, *form, OperationEquivalence::IgnoreLocations))
    form = nullptr;
  forms.push_back(std::move(form));
}

void Lowering::add(UnreadForm form) {
  unread.emplace(forms.size(), std::move(form));
  forms.emplace_back();
}

} // namespace lockstep
