#include "golden/passes/Replay.h"

#include "golden/passes/Elided.h"
#include "semantics/ir/Weights.h"

using namespace mlir;

namespace lockstep {

/// Stands for whatever ran between two dumps that are not of the same pass.
static constexpr llvm::StringLiteral unseenPasses = "(not in the log)";

/// Adds the IR after the lowering's next step.
static void addForm(Lowering &lowering, OwningOpRef<ModuleOp> form) {
  size_t step = lowering.forms.size();
  auto restored = restoreElided(*form, *lowering.original);
  if (!restored)
    return lowering.add(UnreadForm{takeProblem(restored.takeError())});
  if (*restored == Restoration::ByOrder ||
      (*restored == Restoration::ByType && !useConstantsAlike(lowering.before(step), *form)))
    lowering.doubts[step] = "its elided constants were taken from the source, and may be the wrong "
                            "ones; print the IR without the --mlir-elide flags";
  lowering.add(std::move(form));
  if (!lowering.changed(step))
    lowering.doubts.erase(step);
}

namespace {

/// One pass's dumps: of the module, or of several of its functions.
using Round = SmallVector<const Dump *>;

/// The program as the dumps so far show it.
class Picture {
public:
  Picture(MLIRContext *context, ModuleOp source)
      : context(context), reader(context, source), module(source ? source.clone() : nullptr) {}

  /// False if the dump shows nothing new.
  bool apply(const Dump &dump);
  void readAhead(const Dump &later) { reader.readAhead(later.text); }
  /// What `dump` showed has since been given to a pass.
  void outdate(const Dump &dump);
  /// Takes back `outdate`.
  void confirm() { outdated.clear(); }
  bool isOutdated() const { return !outdated.empty(); }
  bool lacksModule() const { return !module || outdated.contains(""); }
  /// Starts again from the module in `dump`, or an empty one, without the symbols in `leftOut`.
  void startFrom(const Dump *dump, ArrayRef<StringRef> leftOut);
  /// Fails unless every part is known, and the whole verifies.
  llvm::Expected<OwningOpRef<ModuleOp>> snapshot() const;

private:
  void splice(OwningOpRef<Operation *> op);

  MLIRContext *context;
  FormReader reader;
  OwningOpRef<ModuleOp> module;
  /// By symbol, with the whole module under the empty name.
  std::map<std::string, StringRef> texts;
  std::map<std::string, Problem> unparsed, outdated;
};

class Replay {
public:
  Replay(const DumpLog &log, ModuleOp source, MLIRContext *context)
      : log(log), picture(context, source), started(source),
        lowering{.original = source ? source.clone() : nullptr} {}

  Lowering run();

private:
  bool prepareForFunctions(ArrayRef<Round> rounds);
  bool apply(ArrayRef<Round> rounds);
  void addStep(StringRef pass) { lowering.steps.push_back(Step{pass.str(), "", "pipeline"}); }
  void record(StringRef pass, const Round &round, bool isNew);
  void recordUnseen(const Dump &before);
  void recordFailure(const Dump &dump);

  const DumpLog &log;
  Picture picture;
  bool started; ///< Whether the program has been seen in any form.
  bool hasGap = false, wasNested = false;
  Lowering lowering;
};

} // namespace

static std::string keyOf(const Dump &dump) { return dump.isModule() ? "" : "@" + dump.symbol; }

static Problem problemAt(const Dump &dump, ProblemKind kind, const Twine &message) {
  return takeProblem(makeProblem(
      kind, message, llvm::formatv("{0}:{1}:1", dump.place.file, dump.place.line - 1).str()));
}

static Problem resultNotShown(const Dump &before) {
  return problemAt(before, ProblemKind::Unsupported,
                   "the log does not show the IR after '" + before.pass + "'");
}

static StringAttr symbolOf(Operation *op) {
  return op->getAttrOfType<StringAttr>(SymbolTable::getSymbolAttrName());
}

static int64_t countSharedSymbols(Operation *first, Operation *second) {
  DenseSet<StringAttr> names;
  for (Operation &op : first->getRegion(0).getOps())
    names.insert(symbolOf(&op));
  return llvm::count_if(second->getRegion(0).getOps(), [&](Operation &op) {
    return symbolOf(&op) && names.contains(symbolOf(&op));
  });
}

/// The op that `op` is a later form of, if any. The outermost wins a tie.
static Operation *findEarlierForm(ModuleOp module, Operation *op) {
  Operation *best = nullptr;
  int64_t bestScore = -1;
  module.walk<WalkOrder::PreOrder>([&](Operation *other) {
    if (isa<ModuleOp>(op) ? isa<ModuleOp>(other)
                          : other != module && symbolOf(other) && symbolOf(other) == symbolOf(op)) {
      int64_t score = other->getName() == op->getName() && symbolOf(other) == symbolOf(op) ? 1 : 0;
      score += isa<ModuleOp>(op) ? 2 * countSharedSymbols(other, op) : 0;
      if (score > bestScore)
        std::tie(best, bestScore) = std::pair(other, score);
    }
    return isa<FunctionOpInterface>(other) ? WalkResult::skip() : WalkResult::advance();
  });
  return best;
}

void Picture::splice(OwningOpRef<Operation *> op) {
  Operation *earlier = module ? findEarlierForm(*module, *op) : nullptr;
  if (isa<ModuleOp>(*op) && (!earlier || earlier == *module)) {
    module = cast<ModuleOp>(op.release());
  } else if (earlier) {
    OpBuilder(earlier).insert(op.release());
    earlier->erase();
  } else {
    module->push_back(op.release());
  }
}

bool Picture::apply(const Dump &dump) {
  std::string key = keyOf(dump);
  outdated.erase(key);
  if (dump.isModule())
    outdated.clear();
  if (auto known = texts.find(key); known != texts.end() && known->second == dump.text)
    return false;
  if (dump.isModule()) {
    texts.clear();
    unparsed.clear();
  }
  texts.erase("");
  texts[key] = dump.text;
  unparsed.erase(key);

  auto op = reader.read(dump.text, dump.place, /*relocate=*/true);
  if (op && (isa<ModuleOp>(op->get()) || symbolOf(op->get()))) {
    splice(std::move(*op));
  } else if (op) {
    unparsed[key] = problemAt(dump, ProblemKind::Unsupported,
                              "this '" + dump.op + "' has no name, so its place is unknown");
  } else {
    unparsed[key] = takeProblem(op.takeError());
    if (dump.isModule())
      module = nullptr;
  }
  return true;
}

void Picture::outdate(const Dump &dump) { outdated[keyOf(dump)] = resultNotShown(dump); }

void Picture::startFrom(const Dump *dump, ArrayRef<StringRef> leftOut) {
  module = nullptr;
  texts.clear();
  if (dump)
    apply(*dump);
  if (!module)
    module = ModuleOp::create(UnknownLoc::get(context));
  for (Operation &op : llvm::make_early_inc_range(*module->getBody()))
    if (StringAttr name = symbolOf(&op); name && llvm::is_contained(leftOut, name.getValue()))
      op.erase();
  texts.clear();
  unparsed.clear();
  outdated.clear();
}

llvm::Expected<OwningOpRef<ModuleOp>> Picture::snapshot() const {
  for (const auto *gaps : {&unparsed, &outdated})
    if (!gaps->empty())
      return llvm::make_error<Problem>(gaps->begin()->second);
  OwningOpRef<ModuleOp> form = module.get().clone();
  if (llvm::Error error = verifyForeignForm(*form))
    return error;
  return form;
}

/// A pass manager takes each function through all of its nested passes, one function after another
/// or in threads. This sorts such dumps pass by pass, keeping each function's own order.
static void regroup(ArrayRef<Dump> dumps, std::vector<Round> &rounds) {
  llvm::MapVector<StringRef, std::deque<const Dump *>> queues;
  for (const Dump &dump : dumps)
    queues[dump.symbol].push_back(&dump);
  auto alike = [](const Dump *a, const Dump *b) {
    return a->pass == b->pass && a->moment == b->moment;
  };
  while (!queues.empty()) {
    // Functions may skip dumps. A dump has to wait if another function reaches its like later.
    auto isDue = [&](const Dump *dump) {
      return llvm::none_of(llvm::make_second_range(queues), [&](const auto &queue) {
        return !alike(queue.front(), dump) &&
               llvm::any_of(queue, [&](const Dump *later) { return alike(later, dump); });
      });
    };
    auto *due = llvm::find_if(queues, [&](auto &entry) { return isDue(entry.second.front()); });
    const Dump *next = (due == queues.end() ? queues.begin() : due)->second.front();
    Round &round = rounds.emplace_back();
    for (auto &queue : llvm::make_second_range(queues))
      if (alike(queue.front(), next)) {
        round.push_back(queue.front());
        queue.pop_front();
      }
    queues.remove_if([](auto &entry) { return entry.second.empty(); });
  }
}

static std::vector<Round> findRounds(ArrayRef<Dump> dumps) {
  std::vector<Round> rounds;
  while (!dumps.empty()) {
    ArrayRef<Dump> nested = dumps.take_until([](const Dump &dump) { return dump.isModule(); });
    if (nested.empty())
      rounds.push_back({&dumps.front()});
    regroup(nested, rounds);
    dumps = dumps.drop_front(std::max<size_t>(nested.size(), 1));
  }
  return rounds;
}

/// Passes on functions leave the rest of the module alone, so the next dump of all of it can show
/// what is missing. True if the picture has been begun anew.
bool Replay::prepareForFunctions(ArrayRef<Round> rounds) {
  ArrayRef<Round> nested = rounds.take_until([](const Round &r) { return r.front()->isModule(); });
  const Dump *whole = nested.size() < rounds.size() ? rounds[nested.size()].front() : nullptr;
  if (whole)
    picture.readAhead(*whole);
  if (!picture.lacksModule())
    return false;
  SmallVector<StringRef> functions;
  for (const Round &round : nested)
    for (const Dump *dump : round)
      functions.push_back(dump->symbol);
  picture.startFrom(whole && whole->moment != Dump::After ? whole : nullptr, functions);
  return true;
}

/// Applies the first of `rounds`.
bool Replay::apply(ArrayRef<Round> rounds) {
  // An unchanged dump is news if it closes a gap that an earlier step left.
  bool isNew = std::exchange(hasGap, false);
  bool isNested = !rounds.front().front()->isModule();
  if (isNested && !wasNested)
    isNew |= prepareForFunctions(rounds);
  wasNested = isNested;
  for (const Dump *dump : rounds.front())
    isNew |= picture.apply(*dump);
  hasGap = picture.isOutdated();
  return isNew;
}

void Replay::record(StringRef pass, const Round &round, bool isNew) {
  addStep(pass);
  if (!isNew && !picture.isOutdated())
    lowering.forms.emplace_back();
  else if (auto form = picture.snapshot())
    addForm(lowering, std::move(*form));
  else
    lowering.add(UnreadForm{takeProblem(form.takeError()), round.front()->text});
}

void Replay::recordUnseen(const Dump &before) {
  addStep(before.pass);
  hasGap = true;
  lowering.add(UnreadForm{resultNotShown(before)});
}

/// A log does not say whether the pass or the verifier failed, but it has the verifier's words.
void Replay::recordFailure(const Dump &dump) {
  addStep(dump.pass);
  lowering.wreck = dump.text;
  if (auto form = picture.snapshot(); !form) {
    Problem why = takeProblem(form.takeError());
    why.kind = ProblemKind::InvalidIr;
    if (StringRef(log.remarks).contains(why.message)) {
      lowering.failure = why;
      return;
    }
  }
  lowering.failure = problemAt(dump, ProblemKind::Unsupported,
                               StringRef(log.remarks).split("error: ").second.split('\n').first);
}

Lowering Replay::run() {
  std::vector<Round> rounds = findRounds(log.dumps);
  const Dump *running = nullptr; // Before a pass whose result has not been seen yet.
  for (auto [position, round] : llvm::enumerate(rounds)) {
    const Dump &first = *round.front();
    if (first.moment == Dump::After && running) {
      if (running->pass == first.pass)
        picture.confirm();
      else
        recordUnseen(*running);
    }
    bool isNew = apply(ArrayRef(rounds).drop_front(position));
    if (const auto *failed = llvm::find_if(round, [](const Dump *dump) { return dump->failed; });
        failed != round.end()) {
      recordFailure(**failed);
      return std::move(lowering);
    }

    if (first.moment == Dump::After || running) {
      record(first.moment == Dump::After ? first.pass : running->pass, round, isNew);
    } else if (isNew) {
      record(unseenPasses, round, isNew);
      bool isStart = !started && lowering.forms.back();
      if (isStart)
        lowering.original = std::move(lowering.forms.back());
      if (isStart || !lowering.changed(lowering.forms.size() - 1)) {
        lowering.steps.pop_back();
        lowering.forms.pop_back();
      }
    }
    started = true;
    running = first.moment == Dump::Before ? &first : nullptr;
    for (const Dump *dump : running ? round : Round())
      picture.outdate(*dump);
    if (!log.crash.empty() && running && llvm::is_contained(round, &log.dumps.back()))
      break;
  }

  if (!log.crash.empty()) {
    addStep(running ? StringRef(running->pass) : StringRef(unseenPasses));
    lowering.failure = takeProblem(makeProblem(
        ProblemKind::Crash,
        running ? "the compiler crashed in '" + running->pass + "'"
                : "the compiler crashed after the last dump; --mlir-print-ir-before-all shows in "
                  "which pass",
        log.crash));
  } else if (running) {
    recordUnseen(*running);
  }
  return std::move(lowering);
}

Lowering replayLog(const DumpLog &log, ModuleOp source, MLIRContext *context) {
  return Replay(log, source, context).run();
}

llvm::Expected<Lowering> replayFile(StringRef file, ModuleOp source) {
  auto form = loadProgram(file, source.getContext());
  if (!form)
    return form.takeError();
  if (!weightsOf(source).empty())
    FormReader(source.getContext(), source).shareResources(**form);
  Lowering lowering{.original = source.clone(),
                    .steps = {Step{llvm::sys::path::filename(file).str(), "", "pipeline"}}};
  addForm(lowering, std::move(*form));
  return lowering;
}

} // namespace lockstep
