#include "golden/reduce/Search.h"

#include "mlir/IR/Verifier.h"

namespace lockstep::reduce {

static bool isValid(const Candidate &candidate) {
  DiagnosticCapture quiet(candidate.module.get().getContext());
  return mlir::succeeded(mlir::verify(*candidate.module));
}

bool Search::attempt(Candidate candidate, bool mustShrink) {
  if (hasPassed(end) || !isValid(candidate))
    return false;
  std::string text = candidate.text();
  Size size = candidate.size();
  size.characters += std::ssize(text);
  if (mustShrink && size >= currentSize)
    return false;

  llvm::hash_code key = llvm::hash_combine(text, llvm::hash_combine_range(candidate.passes));
  for (const Tensor &input : candidate.inputs)
    key = llvm::hash_combine(key, input.type(), input.bytes());
  if (mustShrink && rejected.contains(key))
    return false;
  if (!trials.repeatsFinding(candidate, text)) {
    rejected.insert(key);
    return false;
  }
  current = std::move(candidate);
  currentSize = size;
  if (!smallest.module || size < smallestSize) {
    smallest = current.clone();
    smallestSize = size;
    listener.onBetter(smallest, text);
  }
  return true;
}

bool Search::adopt(Candidate candidate) { return attempt(std::move(candidate), false); }

bool Search::attempt(const Reduction &reduction, Span span) {
  listener.announce(llvm::formatv("{0}; {1} ops are left after {2} trials", reduction.doing,
                                  smallestSize.ops, trials.count()));
  Candidate candidate = current.clone();
  reduction.apply(candidate, span);
  // What decides whether an op is dead may crash on invalid IR.
  if (!isValid(candidate))
    return false;
  if (sweeps)
    candidate.sweep();
  return attempt(std::move(candidate), true);
}

bool Search::run(const Reduction &reduction) {
  bool shrank = false;
  size_t count = reduction.count(current);
  if (reduction.kind == Reduction::Alternatives) {
    for (size_t site = 0; site < count && !hasPassed(end);) {
      if (attempt(reduction, {site, site + 1})) {
        shrank = true;
        count = reduction.count(current);
      } else {
        ++site;
      }
    }
    return shrank;
  }
  // Runs of sites, ever shorter, from the back: an edit leaves the sites before it in their places.
  for (size_t length = count; length > 0;
       length = length == 1 ? 0 : (std::min(length, count) + 1) / 2) {
    for (size_t stop = count; stop > 0 && !hasPassed(end);) {
      size_t start = stop - std::min(stop, length);
      if (attempt(reduction, {start, stop})) {
        shrank = true;
        count = reduction.count(current);
      }
      stop = std::min(start, count);
    }
  }
  return shrank;
}

bool Search::runAll(llvm::ArrayRef<Reduction> reductions) {
  bool shrank = false;
  for (const Reduction &reduction : reductions)
    shrank |= run(reduction);
  return shrank;
}

void Search::decideOnSweeping() {
  Candidate swept = current.clone();
  swept.sweep();
  sweeps = swept.size() == current.size() || attempt(std::move(swept), true);
}

/// Values that a long chain of ops has left may be nearly all alike.
void Search::varyInputs() {
  auto vary = [&](size_t begin, size_t stop) {
    Candidate varied = current.clone();
    for (size_t position = begin; position < stop; ++position)
      if (Tensor &input = varied.inputs[position]; input.type() && input.type().getRank() > 0)
        input = countingTensor(input.type(), 1 + (11 * position));
    return adopt(std::move(varied));
  };
  if (!current.inputs.empty() && !vary(0, current.inputs.size()) && current.inputs.size() > 1)
    for (size_t position = 0; position < current.inputs.size(); ++position)
      vary(position, position + 1);
}

Reduction Search::cut(Cut kind) const {
  return cutOps(kind, [&trials = trials] { return trials.interpreterLimits(); });
}

void Search::shrinkProgram() {
  // Each stage runs only when those before it are done, since they remove more for a trial.
  const std::vector<std::vector<Reduction>> stages = {
      {dropPasses(), dropResults(), passBuffersIn(), cut(Cut::Work), inlineCalls(), dropSymbols()},
      {bypassOps(StandIn::FirstOperand), unwrapControl(), dropUnusedOperands(), dropArguments(),
       changeEntry()},
      {cut(Cut::Arrays), cut(Cut::WorkOnBuffer), bypassOps(StandIn::NearestValue),
       bypassOps(StandIn::LastOperand), bypassOps(StandIn::One), bypassOps(StandIn::Zero)},
      {shrinkLimits(), shrinkShapes(), dropPassOptions()}};
  bool varied = false;
  for (size_t stage = 0; stage < stages.size() && !hasPassed(end);) {
    if (stage == 0)
      decideOnSweeping();
    if (stage == 1 && !std::exchange(varied, true))
      varyInputs();
    stage = runAll(stages[stage]) ? 0 : stage + 1;
  }
}

void Search::finish() {
  current = smallest.clone();
  currentSize = smallestSize;
  decideOnSweeping();
  runAll({cut(Cut::Scalars), simplifyInputs(), zeroInputParts()});
}

} // namespace lockstep::reduce
