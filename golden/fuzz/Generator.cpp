#include "golden/fuzz/Generator.h"

#include "golden/fuzz/Layers.h"

#include "llvm/ADT/STLExtras.h"

namespace lockstep {

using namespace fuzz;

/// Small enough that simulating a deep program takes seconds.
static constexpr int64_t maxElements = 2000;
static constexpr int64_t maxRank = 5;
static constexpr size_t maxResults = 3;

int ProgramMix::opCount() const {
  int total = 0;
  for (const auto &[kind, count] : ops)
    total += count;
  return total;
}

ProgramMix &ProgramMix::operator+=(const ProgramMix &other) {
  for (const auto &[kind, count] : other.ops)
    ops[kind] += count;
  for (const auto &[type, count] : other.types)
    types[type] += count;
  forks += other.forks;
  return *this;
}

static Operand addLayer(Draft &draft, const Operand &x);

/// A skip connection round one or two layers, if they keep the type.
static Operand addResidual(Draft &draft, const Operand &x) {
  for (int attempt = 0; attempt < 8; ++attempt) {
    Draft trial = draft;
    Operand branch = addLayer(trial, x);
    if (draft.dice().percent(40))
      branch = addMath(trial, keepLively(trial, branch));
    if (branch.type() == x.type()) {
      draft = std::move(trial);
      return addJoin(draft, branch, x);
    }
  }
  return addBinary(draft, x);
}

static Operand addLayer(Draft &draft, const Operand &x) {
  using Layer = Operand (*)(Draft &, const Operand &);
  static constexpr std::pair<int, Layer> weighted[] = {
      {14, addContraction},  {14, addConvolution}, {5, addPooling}, {7, addReduction},
      {3, addNormalization}, {5, addUnary},        {6, addBinary},  {9, addMath},
      {9, addCast},          {6, addResidual},     {2, addReshape}, {5, addTranspose},
      {1, addBroadcast},     {4, addConcat},       {3, addSlice},   {1, addInsertion},
      {4, addGather},        {1, addPad},          {1, addPack}};
  int64_t roll = draft.dice().between(0, 99);
  for (auto [weight, layer] : weighted) {
    if (roll < weight)
      return layer(draft, x);
    roll -= weight;
  }
  llvm_unreachable("the weights add up to 100");
}

/// Mostly the newest tensor. An older one starts a branch, or carries one on.
static Operand nextInput(const Draft &draft) {
  Dice &dice = draft.dice();
  std::vector<Operand> unread = draft.unread();
  if (unread.size() < maxResults && dice.percent(4)) {
    Operand older = dice.pick(draft.tensors());
    // Padding may be infinite, and a tensor of positions may be of a type that is not wanted.
    if (older.size() > 8 && older.element == unread.back().element &&
        std::isfinite(older.forecast.peak))
      return older;
  }
  return dice.percent(15) ? dice.pick(unread) : unread.back();
}

static bool staysSmall(llvm::ArrayRef<Operand> tensors) {
  return llvm::all_of(tensors, [](const Operand &tensor) {
    return tensor.size() <= maxElements && tensor.rank() <= maxRank;
  });
}

GeneratedProgram generateProgram(const GeneratorOptions &options) {
  Dice dice(options.seed);
  int64_t wanted = dice.between(options.minOps, options.maxOps);
  Draft draft(dice, options.types);
  Operand first{"", draft.anyElement(), {}, {}};
  while (first.size() < 24 || first.size() > maxElements / 2) {
    first.shape.resize(dice.pick({2, 2, 3, 3, 4, 4, 4}));
    for (int64_t &extent : first.shape)
      extent = dice.extent();
  }
  draft.argument(first.element, first.shape);

  // A layer that overshoots or leaves too few elements is drawn again. A single op always fits.
  while (draft.opCount() < wanted) {
    Draft trial = draft;
    Operand result = keepLively(trial, nextInput(draft));
    if (trial.opCount() == draft.opCount())
      result = addLayer(trial, result);
    if (trial.opCount() <= wanted && staysSmall(trial.tensors()) &&
        (trial.opCount() == wanted || result.size() > 8))
      draft = std::move(trial);
  }
  return draft.finish();
}

} // namespace lockstep
