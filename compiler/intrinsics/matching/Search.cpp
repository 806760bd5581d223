#include "compiler/intrinsics/matching/Search.h"

#include "compiler/cpu/buffers/Buffers.h"
#include "compiler/intrinsics/matching/Operands.h"
#include "compiler/intrinsics/matching/Reach.h"
#include "compiler/intrinsics/matching/Remainders.h"
#include "compiler/intrinsics/matching/Splitting.h"
#include "semantics/ir/Layers.h"
#include "semantics/ir/Problem.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using llvm::formatv;

namespace lockstep::intrinsics {

Use useOf(const Declaration &declaration, Operation *op, int64_t calls, std::string fit) {
  return {.name = declaration.name,
          .location = describeLocation(op->getLoc()),
          .layer = layerOf(op->getLoc()).str(),
          .calls = calls,
          .fit = std::move(fit),
          .isBuiltIn = declaration.isBuiltIn};
}

bool isCheaper(const Match &first, const Match &second) {
  auto cost = [](const Match &match) {
    int64_t filled = 0;
    int64_t scattered = isScattered(match.result) ? 1 : 0;
    for (const Binding &binding : match.inputs) {
      filled += needsFiller(match, binding) ? 1 : 0;
      scattered += isScattered(binding) ? 1 : 0;
    }
    return std::tuple(match.calls(), filled, scattered);
  };
  return cost(first) < cost(second);
}

/// The share of the calls' work that is the op's.
static double usefulShare(const Match &match) {
  double share = 1;
  for (auto [loop, variable] : llvm::enumerate(match.formula.variables))
    if (variable.isLoop())
      share *= static_cast<double>(variable.extent()) /
               static_cast<double>(match.tiles(loop) * match.tile[loop]);
  return share;
}

/// Nobody asked for a built-in, so it must repay its padding and the copies that reorder operands.
static bool isWorthwhile(const Match &match) {
  return usefulShare(match) >= 0.5 && llvm::all_of(match.inputs, [&](const Binding &binding) {
           return !binding.term || binding.term->kind == Term::Read;
         });
}

static std::optional<Miss> checkReductions(Match &match) {
  const Formula &own = match.declaration->formula;
  const Formula &given = match.formula;
  auto count = [](const Formula &formula) {
    return llvm::count_if(formula.loops(Variable::Reduction),
                          [&](unsigned loop) { return formula.variables[loop].extent() > 1; });
  };
  if (given.start && !given.step->usesAccumulator)
    return Miss{Miss::Loops, "the op overwrites each element of its result many times",
                "take out the loops that do not index its result"};
  if (!own.start)
    return std::nullopt;
  if (!given.start)
    return Miss{Miss::Loops, "the meaning is a reduction, and the op has none",
                "take out the meaning's loops that do not index its result"};
  bool folds = foldedTerm(*own.step) != nullptr;
  if (!folds && (count(own) > 1 || count(given) > 1))
    return Miss{Miss::Loops, "the reduction's order matters, and it runs over several loops",
                "give both the op and the meaning one reduction loop"};
  match.addsPartials = own.start->kind == Term::Constant;
  if (match.addsPartials && !(folds && isNeutral(*own.step, own.start->constant)))
    return Miss{Miss::Loops,
                "the meaning starts its reduction from " + constantText(own.start->constant) +
                    ", so the results of several calls cannot be combined",
                "give the meaning an accumulator as an argument"};
  return std::nullopt;
}

/// A meaning with no reduction takes the op's accumulator as one operand, laid out as its result.
static std::optional<Miss> checkAccumulator(const Match &match, ArrayRef<Leaf> leaves) {
  const Declaration &declaration = *match.declaration;
  for (const auto &[own, given] : leaves) {
    if (given->kind != Term::Accumulator)
      continue;
    auto argument = cast<BlockArgument>(own->source);
    unsigned position = argument.getArgNumber();
    if (argument.getOwner()->getParentOp() != declaration.generalized ||
        own->indices != declaration.formula.position ||
        argument.getType() != declaration.resultType() ||
        declaration.operands[position].carrier != declaration.resultCarrier ||
        declaration.resultArgument.value_or(position) != position)
      return Miss{
          Miss::Indices,
          nameOfInput(declaration, argument) +
              " would be the op's accumulator, but it is not passed as the result is",
          "give it the result's type and indices, and update it in place if it is a memref"};
  }
  return std::nullopt;
}

namespace {

class Searcher {
public:
  Searcher(const Match &start, const Emitter &emitter, Finding &finding)
      : start(start), meaning(start.declaration->formula), emitter(emitter), finding(finding) {}

  void tryPairing(const Pairing &pairing) {
    leaves = pairing.leaves;
    choose(0);
  }

private:
  /// Only a loop that does nothing but count the elements of operands can be a digit of the op's.
  bool mayShare(unsigned own) const {
    return meaning.variables[own].kind == Variable::Output &&
           llvm::all_of(leaves, [&](const Leaf &leaf) {
             return llvm::all_of(leaf.own->indices, [&](const Linear &index) {
               return index.factorOf(own) == 0 || index == Linear::variable(own);
             });
           });
  }

  SmallVector<unsigned> choicesFor(unsigned own) const {
    return llvm::filter_to_vector(
        start.formula.loops(meaning.variables[own].kind), [&](unsigned loop) {
          return llvm::all_of(loops, [&](const auto &chosen) {
            return chosen.second != loop ||
                   (start.extent(loop) > 1 && mayShare(own) && mayShare(chosen.first));
          });
        });
  }

  void choose(unsigned own) {
    while (own < meaning.variables.size() && !meaning.variables[own].isLoop())
      ++own;
    if (budget <= 0)
      return;
    if (own == meaning.variables.size())
      return tryLoops();
    bool hasTriedUnit = false;
    for (unsigned loop : choicesFor(own)) {
      if (start.extent(loop) == 1 && std::exchange(hasTriedUnit, true))
        continue;
      loops[own] = loop;
      choose(own + 1);
      loops.erase(own);
    }
  }

  void tryLoops() {
    --budget;
    Match match = start;
    match.tile.assign(match.formula.variables.size(), 1);
    for (auto [own, loop] : loops)
      match.tile[loop] *= meaning.variables[own].extent();
    std::optional<Miss> miss = checkAccumulator(match, leaves);
    if (!miss)
      miss = bindOperands(match, leaves, loops);
    if (!miss)
      miss = settleRemainders(match);
    if (std::string obstacle = miss ? "" : emitter.obstacle(match); !obstacle.empty())
      miss = {Miss::Target, obstacle};
    if (miss) {
      miss->likeness += usefulShare(match) / 2;
      if (miss->isNearerThan(finding.miss))
        finding.miss = *miss;
    } else if ((!match.declaration->isBuiltIn || isWorthwhile(match)) &&
               (!finding.match || isCheaper(match, *finding.match))) {
      finding.match = std::move(match);
    }
  }

  const Match &start;
  const Formula &meaning;
  const Emitter &emitter;
  Finding &finding;
  ArrayRef<Leaf> leaves;
  LoopChoice loops;
  int64_t budget = 50'000;
};

} // namespace

/// Where the op has fewer loops of a kind than the meaning, it gains some of one iteration.
static void addUnitLoops(Formula &formula, const Formula &meaning) {
  for (Variable::Kind kind : {Variable::Output, Variable::Reduction})
    while (formula.loops(kind).size() < meaning.loops(kind).size())
      formula.add({kind, {0, 0}});
}

static TermRef partLike(const Declaration &declaration, Reader &reader, const Formula &formula) {
  TermRef found;
  if (formula.start || declaration.formula.start || !isComputable(*formula.step) ||
      declaration.formula.step->kind != Term::Apply)
    return found;
  forEachTerm(formula.step, [&](const TermRef &part) {
    if (!found && part != formula.step && part->origin && part->kind == Term::Apply &&
        part->origin != formula.step->origin &&
        pairTerms(declaration, reader, part).front().misses.empty())
      found = part;
  });
  return found;
}

static Miss arithmeticMiss(const Declaration &declaration, const Formula &formula,
                           const Pairing &nearest) {
  Miss miss = nearest.misses.front();
  bool reduces = declaration.formula.start != nullptr;
  bool reducesAlike = reduces == (formula.start != nullptr);
  miss.likeness =
      nearest.alike + (reducesAlike ? 1 : 0) - static_cast<double>(nearest.misses.size()) / 100;
  if (reduces && !reducesAlike)
    return {miss.stage, "the meaning is a reduction, and the op has none",
            "declare a meaning without one, or write the op as a reduction", miss.likeness};
  return miss;
}

Finding search(const Declaration &declaration, linalg::GenericOp op, const Emitter &emitter) {
  Finding finding;
  Match start{&declaration, op};
  Reader reader(start.formula, /*isMeaning=*/false);
  if (std::string obstacle = reader.readOp(op); !obstacle.empty()) {
    // It is the nearest if it has every operation of the meaning.
    bool isAlike = true;
    forEachTerm(declaration.formula.step, [&](const TermRef &term) {
      isAlike &= term->kind != Term::Apply || llvm::any_of(*op.getBody(), [&](Operation &inner) {
                   return inner.getName().getStringRef() == term->name;
                 });
    });
    finding.miss = {isAlike ? Miss::Loops : Miss::Op, obstacle};
    return finding;
  }
  std::vector<Pairing> pairings = pairTerms(declaration, reader, start.formula.step);
  if (!pairings.front().misses.empty()) {
    finding.miss = arithmeticMiss(declaration, start.formula, pairings.front());
    finding.part = partLike(declaration, reader, start.formula);
    finding.formula = start.formula;
    return finding;
  }
  if (cpu::readsWhatItWrites(op)) {
    finding.miss = {Miss::Target, "the op's output may overlap an input, so its order matters",
                    "write the result to a buffer of its own"};
    return finding;
  }
  if (std::optional<Miss> miss = checkReductions(start)) {
    finding.miss = *miss;
    return finding;
  }
  if (start.formula.start) {
    start.result.term = constantOr(reader, start.formula.start);
    start.result.source = start.formula.start->source;
  }
  addUnitLoops(start.formula, declaration.formula);
  Searcher searcher(start, emitter, finding);
  for (const Pairing &pairing : pairings)
    if (pairing.misses.empty())
      searcher.tryPairing(pairing);
  return finding;
}

} // namespace lockstep::intrinsics
