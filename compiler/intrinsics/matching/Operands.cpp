#include "compiler/intrinsics/matching/Operands.h"

#include "compiler/intrinsics/matching/Splitting.h"
#include "semantics/ir/Tensor.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using llvm::formatv;

namespace lockstep::intrinsics {

namespace {

/// An axis of an operand, and the meaning's index along it.
struct Digit {
  Axis axis;
  Linear index;
  unsigned dimension = 0;
  bool isAnchored = false; ///< It starts where its dimension of the source does.
};

/// One read of the meaning, on its way to a binding.
struct Access {
  const Term *own;
  Binding binding;
  SmallVector<Digit> digits;
};

class Binder {
public:
  Binder(Match &match, ArrayRef<Leaf> leaves, const LoopChoice &loops)
      : match(match), declaration(*match.declaration), meaning(declaration.formula), leaves(leaves),
        loops(loops) {}

  std::optional<Miss> run();

private:
  using Outcome = std::optional<Miss>;

  bool isUnit(unsigned loop) const { return match.extent(loop) == 1; }
  bool isLoop(unsigned own) const { return meaning.variables[own].isLoop(); }
  int64_t scaleOf(unsigned own) const;
  Axis axisOf(unsigned own) const;
  std::optional<unsigned> parameterOf(Value value) const;
  Linear atFirstIteration(const Linear &given) const;
  Linear startOf(const Linear &own) const;
  Interval rangeOf(const Linear &own) const;
  bool solve(const Linear &own, const Linear &wanted);
  std::string textOf(ArrayRef<Linear> own) const;
  std::string nameOf(const Access &access) const {
    return nameOfInput(declaration, access.own->source);
  }

  Access accessFor(const Leaf &leaf) const;
  void addDigits(Access &access, unsigned dimension) const;
  Outcome findSteps(Access &access) const;
  Outcome anchor(Access &access, Digit &digit);
  Outcome equate(const Linear &own, const Linear &given);
  Outcome slide(Access &access, Digit &digit);
  Outcome record(Access &access);
  Outcome bindTheRest();
  void bindResult();

  Match &match;
  const Declaration &declaration;
  const Formula &meaning;
  ArrayRef<Leaf> leaves;
  const LoopChoice &loops;
  std::map<unsigned, Linear> solved; ///< The meaning's parameters and sizes.
};

} // namespace

/// How many iterations of the op's loop lie between two of the meaning's.
int64_t Binder::scaleOf(unsigned own) const {
  int64_t scale = 1;
  for (auto [other, loop] : loops)
    if (other > own && loop == loops.at(own))
      scale *= meaning.variables[other].extent();
  return scale;
}

Axis Binder::axisOf(unsigned own) const {
  Axis axis{meaning.variables[own].extent()};
  if (axis.size == match.tile[loops.at(own)])
    axis.loop = loops.at(own);
  return axis;
}

std::optional<unsigned> Binder::parameterOf(Value value) const {
  for (auto [number, variable] : llvm::enumerate(meaning.variables))
    if (variable.kind == Variable::Outside && variable.value == value)
      return number;
  return std::nullopt;
}

Linear Binder::atFirstIteration(const Linear &given) const {
  return given.replace([&](unsigned variable) {
    bool isZero = match.formula.variables[variable].isLoop() && match.tiles(variable) == 1;
    return isZero ? Linear() : Linear::variable(variable);
  });
}

/// Where the meaning's loops are 0, in the op's variables. What is not solved yet counts as 0.
Linear Binder::startOf(const Linear &own) const {
  return own.replace([&](unsigned variable) {
    return solved.contains(variable) ? solved.at(variable) : Linear();
  });
}

Interval Binder::rangeOf(const Linear &own) const {
  Interval inner = meaning.rangeOf(own.part([&](unsigned variable) { return isLoop(variable); }));
  Interval outer = match.rangeOverTiles(startOf(own));
  return {inner.low + outer.low, inner.high + outer.high};
}

/// Chooses parameters so that `own` starts at `wanted`, if they can.
bool Binder::solve(const Linear &own, const Linear &wanted) {
  for (auto [variable, factor] : own.factors) {
    if (meaning.variables[variable].kind != Variable::Outside || solved.contains(variable))
      continue;
    Linear rest = wanted - startOf(own);
    Linear quotient{rest.constant / factor};
    for (auto [other, multiple] : rest.factors)
      quotient = quotient + Linear::variable(other) * (multiple / factor);
    solved[variable] = quotient;
  }
  return startOf(own) == wanted;
}

/// With the op's names for the loops.
std::string Binder::textOf(ArrayRef<Linear> own) const {
  auto each = llvm::map_to_vector(own, [&](const Linear &index) {
    return index.text([&](unsigned variable) {
      return isLoop(variable) ? match.formula.text(Linear::variable(loops.at(variable)))
                              : meaning.text(Linear::variable(variable));
    });
  });
  return "[" + llvm::join(each, ", ") + "]";
}

void Binder::addDigits(Access &access, unsigned dimension) const {
  const Linear &index = access.own->indices[dimension];
  int64_t size = cast<ShapedType>(access.own->source.getType()).getDimSize(dimension);
  SmallVector<std::pair<int64_t, unsigned>> places;
  for (auto [variable, factor] : index.factors)
    places.emplace_back(factor, variable);
  llvm::sort(places);
  bool counts =
      index.constant == 0 && llvm::all_of(leaves, [&](const Leaf &leaf) {
        return leaf.own->source != access.own->source || leaf.own->indices == access.own->indices;
      });
  int64_t covered = 1;
  for (auto [factor, variable] : places) {
    counts = counts && isLoop(variable) && factor == covered;
    covered *= counts ? meaning.variables[variable].extent() : 1;
  }
  if (!counts || covered != size) {
    access.digits.push_back({{.size = size}, index, dimension});
    return;
  }
  for (unsigned variable : llvm::reverse(llvm::make_second_range(places)))
    access.digits.push_back({axisOf(variable), Linear::variable(variable), dimension});
}

Access Binder::accessFor(const Leaf &leaf) const {
  Access access{leaf.own.get(), {.term = leaf.given, .type = leaf.own->source.getType()}};
  Binding &binding = access.binding;
  const Term &given = *leaf.given;
  binding.filler = given.kind == Term::Read ? given.constant : nullptr;
  binding.isAccumulator = given.kind == Term::Accumulator;
  if (given.kind == Term::Read) {
    binding.source = given.source;
    binding.indices.assign(given.indices);
    if (auto shaped = dyn_cast<ShapedType>(given.source.getType()))
      binding.shape.assign(shaped.getShape().begin(), shaped.getShape().end());
  } else {
    for (unsigned loop : binding.isAccumulator ? match.formula.loops(Variable::Output)
                                               : loopsOf(match.formula, leaf.given)) {
      binding.indices.push_back(Linear::variable(loop));
      binding.shape.push_back(match.extent(loop));
    }
  }
  for (unsigned dimension : llvm::seq<unsigned>(leaf.own->indices.size()))
    addDigits(access, dimension);
  return access;
}

Binder::Outcome Binder::findSteps(Access &access) const {
  ArrayRef<Linear> given = access.binding.indices;
  // What the digits so far leave unexplained of each loop's moves through the source.
  std::map<unsigned, SmallVector<int64_t>> moves;
  for (auto [own, loop] : loops)
    if (!isUnit(loop))
      moves[own] = llvm::map_to_vector(
          given, [&](const Linear &index) { return index.factorOf(loop) * scaleOf(own); });
  SmallVector<Digit *> free;
  for (auto [position, digit] : llvm::enumerate(access.digits)) {
    digit.axis.steps.assign(given.size(), 0);
    ArrayRef<Digit> later = ArrayRef(access.digits).drop_front(position + 1);
    auto leading = llvm::find_if(digit.index.factors, [&](const auto &term) {
      return moves.contains(term.first) && llvm::none_of(later, [&](const Digit &other) {
               return other.index.factorOf(term.first) != 0;
             });
    });
    if (leading == digit.index.factors.end()) {
      if (!digit.axis.loop && llvm::none_of(llvm::make_first_range(digit.index.factors),
                                            [&](unsigned own) { return moves.contains(own); }))
        free.push_back(&digit);
      continue;
    }
    for (auto [step, move] : llvm::zip(digit.axis.steps, moves[leading->first]))
      step = move / leading->second;
    for (auto &[own, left] : moves)
      for (auto [move, step] : llvm::zip(left, digit.axis.steps))
        move -= step * digit.index.factorOf(own);
  }
  // Any step would do for these. The same dimension of the source spares a copy.
  for (Digit *digit : free)
    if (given.size() == access.own->indices.size() &&
        llvm::all_of(access.digits,
                     [&](const Digit &other) { return other.axis.steps[digit->dimension] == 0; }))
      digit->axis.steps[digit->dimension] = 1;

  for (const auto &[own, left] : moves) {
    if (llvm::all_of(left, [](int64_t move) { return move == 0; }))
      continue;
    std::string loop = match.formula.text(Linear::variable(loops.at(own)));
    bool isUsed = llvm::any_of(access.own->indices,
                               [&](const Linear &index) { return index.factorOf(own) != 0; });
    // Of loops that share an index, any may be the one that is off.
    llvm::SmallSetVector<unsigned, 2> sharing;
    for (const Linear &index : access.own->indices)
      for (unsigned other : llvm::make_first_range(index.factors))
        if (index.factorOf(own) != 0 && loops.contains(other))
          sharing.insert(loops.at(other));
    auto names = llvm::map_to_vector(
        sharing, [&](unsigned each) { return match.formula.text(Linear::variable(each)); });
    std::string steps = names.size() > 1 ? "the steps of " + llvm::join(names, " and ") + " differ"
                                         : "the step of " + loop + " differs";
    return Miss{
        Miss::Indices,
        formatv("the op reads {0} where the meaning reads {1} at {2}: {3}",
                match.formula.text(given), nameOf(access), textOf(access.own->indices),
                isUsed ? steps : "only the op's index has " + loop),
        isUsed
            ? "give the meaning the op's stride and dilation"
            : formatv("give that argument a dimension for {0}, or take {0} out of the op's index",
                      loop)
                  .str()};
  }
  return std::nullopt;
}

/// The dimension of the source along which the digit, and no other, moves by one.
static std::optional<unsigned> soleDimension(const Access &access, const Digit &digit) {
  const auto &steps = digit.axis.steps;
  size_t dimension = llvm::find(steps, 1) - steps.begin();
  if (dimension == steps.size() || llvm::count(steps, 0) + 1 != std::ssize(steps) ||
      llvm::count_if(access.digits,
                     [&](const Digit &other) { return other.axis.steps[dimension] != 0; }) != 1)
    return std::nullopt;
  return dimension;
}

/// A meaning that pads can do the op's padding only if its tile has the source's own edges.
Binder::Outcome Binder::anchor(Access &access, Digit &digit) {
  const Term &own = *access.own;
  const Term &given = *access.binding.term;
  std::optional<unsigned> dimension = soleDimension(access, digit);
  if (!dimension || digit.axis.loop)
    return std::nullopt;
  bool bothPad = own.isGuarded(digit.dimension) && given.isGuarded(*dimension);
  bool isDynamic = ShapedType::isDynamic(digit.axis.size);
  if (!bothPad && !isDynamic)
    return std::nullopt;
  if (bothPad && own.constant != given.constant)
    return Miss{Miss::Edges,
                formatv("the op pads with {0}, and the meaning pads {1} with {2}",
                        constantText(given.constant), nameOf(access), constantText(own.constant)),
                "pad with the same value in both"};
  int64_t extent = access.binding.shape[*dimension];
  if (!isDynamic && digit.axis.size < extent)
    return Miss{Miss::Edges,
                formatv("the instruction would pad inside the op's {0}: it reads {1} outside its "
                        "tile, and {2} holds only {3} of the {4} elements of dimension {5}",
                        given.source.getType(), constantText(own.constant), nameOf(access),
                        digit.axis.size, extent, *dimension),
                formatv("keep that dimension to {0}, give the tile {1} or '?' there, or pad in a "
                        "load intrinsic that sees the whole dimension",
                        digit.axis.size, extent)};
  std::map<unsigned, Linear> before = solved;
  int64_t size = isDynamic ? extent : digit.axis.size;
  Linear start = atFirstIteration(access.binding.indices[*dimension]);
  bool starts = solve(digit.index, start);
  Interval range = rangeOf(digit.index);
  std::array<bool, 2> guards =
      own.constant ? own.guards[digit.dimension] : std::array{false, false};
  if (starts && (guards[0] || range.low >= 0) && (guards[1] || range.high < size)) {
    digit.axis.size = size;
    digit.isAnchored = true;
    return std::nullopt;
  }
  solved = std::move(before);
  if (!bothPad || starts)
    return std::nullopt;
  return Miss{Miss::Edges,
              formatv("the op reads {0} where the meaning reads {1} at {2}: they start at "
                      "different places along dimension {3}, so they would pad different elements",
                      match.formula.text(given.indices), nameOf(access), textOf(own.indices),
                      *dimension),
              "give both the same padding, or add a scalar offset to the meaning's index"};
}

/// Where both pad, the instruction must do it: a padded copy is what it is there to spare.
static std::optional<Miss> checkPadding(const Access &access, const std::string &name) {
  auto guarded = [](const Term &read) {
    return llvm::count_if(llvm::seq<unsigned>(read.guards.size()),
                          [&](unsigned dimension) { return read.isGuarded(dimension); });
  };
  if (llvm::count_if(access.digits, std::mem_fn(&Digit::isAnchored)) >=
      std::min(guarded(*access.own), guarded(*access.binding.term)))
    return std::nullopt;
  return Miss{Miss::Edges,
              "the meaning pads " + name +
                  " by other amounts than the op does, or along other dimensions",
              "give both the same padding, and the same offsets in their indices", /*likeness=*/-1};
}

Binder::Outcome Binder::equate(const Linear &own, const Linear &given) {
  bool movesAlike = llvm::all_of(loops, [&](const auto &pair) {
    return isUnit(pair.second) ||
           own.factorOf(pair.first) == given.factorOf(pair.second) * scaleOf(pair.first);
  });
  bool isKnown = llvm::none_of(llvm::make_first_range(own.factors), [&](unsigned variable) {
    return meaning.variables[variable].kind == Variable::Size && !solved.contains(variable);
  });
  if (movesAlike && isKnown && solve(own, atFirstIteration(given)))
    return std::nullopt;
  return Miss{movesAlike ? Miss::Parameters : Miss::Indices,
              formatv("the op computes with the index {0} where the meaning has {1}",
                      match.formula.text(ArrayRef(given)), textOf(own)),
              movesAlike ? "add a scalar parameter to it, for where the tile starts"
                         : "use the same loops, with the same factors, in both"};
}

Binder::Outcome Binder::slide(Access &access, Digit &digit) {
  Interval inner = meaning.rangeOf(digit.index.part([&](unsigned own) { return isLoop(own); }));
  auto fits = [&] {
    Interval range = rangeOf(digit.index);
    return range.low >= 0 &&
           (ShapedType::isDynamic(digit.axis.size) || range.high < digit.axis.size);
  };
  // Best, the tile stays where it is and a parameter follows the outer reduction.
  std::map<unsigned, Linear> before = solved;
  std::optional<unsigned> dimension = soleDimension(access, digit);
  Linear outer =
      !dimension ? Linear()
                 : atFirstIteration(access.binding.indices[*dimension]).part([&](unsigned loop) {
                     return match.formula.variables[loop].kind == Variable::Reduction &&
                            match.tile[loop] == 1;
                   });
  if (!solve(digit.index, outer - Linear{inner.low}) || !fits()) {
    solved = std::move(before);
    solve(digit.index, Linear{-inner.low});
  }
  if (ShapedType::isDynamic(digit.axis.size))
    digit.axis.size = std::clamp<int64_t>(rangeOf(digit.index).high + 1, 1, largestNumber);
  if (fits() || !access.own->isGuarded(digit.dimension))
    return std::nullopt;
  return Miss{Miss::Edges,
              formatv("the instruction would pad inside the op's operand: it reads {0} outside {1} "
                      "at {2}, where the op reads real elements at {3}",
                      constantText(access.own->constant), nameOf(access),
                      textOf(access.own->indices), match.formula.text(access.binding.indices)),
              "declare a form that does not pad, with a larger tile"};
}

static bool isSameTile(const Binding &first, const Binding &second) {
  auto sameAxis = [](const Axis &a, const Axis &b) {
    return a.size == b.size && a.steps == b.steps;
  };
  bool isSameSource =
      first.source ? first.source == second.source && first.filler == second.filler
      : first.term->kind == Term::Constant
          ? second.term->kind == Term::Constant && first.term->constant == second.term->constant
          : first.term == second.term;
  return isSameSource && first.base == second.base &&
         std::ranges::equal(first.axes, second.axes, sameAxis);
}

Binder::Outcome Binder::record(Access &access) {
  Binding &binding = access.binding;
  for (const Linear &index : binding.indices)
    binding.base.push_back(atFirstIteration(index));
  SmallVector<int64_t> shape(access.own->indices.size(), 1);
  for (const Digit &digit : access.digits) {
    for (auto [start, step] : llvm::zip(binding.base, digit.axis.steps))
      start = start - startOf(digit.index) * step;
    binding.axes.push_back(digit.axis);
    shape[digit.dimension] *= digit.axis.size;
  }
  if (auto tensor = dyn_cast<RankedTensorType>(binding.type))
    binding.type = tensor.clone(shape);
  for (auto [number, variable] : llvm::enumerate(meaning.variables))
    if (variable.kind == Variable::Size && variable.value == access.own->source)
      solved[number] = Linear{shape[variable.dimension]};

  for (auto [input, known] : llvm::zip(declaration.inputs, match.inputs)) {
    if (input.value != access.own->source)
      continue;
    if (known.term && !isSameTile(known, binding))
      return Miss{Miss::Indices,
                  formatv("the meaning reads {0} twice, but the op has two things there that are "
                          "not one tile",
                          nameOf(access)),
                  "give the meaning an argument for each"};
    known = binding;
  }
  return std::nullopt;
}

Binder::Outcome Binder::bindTheRest() {
  for (auto [input, binding] : llvm::zip(declaration.inputs, match.inputs)) {
    Type type = input.value.getType();
    if (std::optional<unsigned> parameter = parameterOf(input.value)) {
      std::optional<Interval> allowed = input.demands->range;
      binding.type = type;
      binding.parameter =
          solved.try_emplace(*parameter, Linear{allowed ? allowed->low : 0}).first->second;
      Interval range = match.rangeOverTiles(*binding.parameter);
      if (!allowed && elementBits(type) == 32)
        allowed = {INT32_MIN, INT32_MAX};
      if (allowed && !allowed->holds(range))
        return Miss{Miss::Parameters,
                    formatv("{0} would be {1}, from {2} to {3}, but its range is {4} to {5}",
                            nameOfInput(declaration, input.value),
                            match.formula.text(*binding.parameter), range.low, range.high,
                            allowed->low, allowed->high),
                    "widen its 'lockstep.range', or shorten that loop"};
    } else if (input.operand == declaration.accumulator) {
      binding = {.type = type, .isAccumulator = true};
    } else if (!binding.term) {
      // The meaning does not read it.
      binding.term =
          TermBuilder::constant(Builder(match.op).getZeroAttr(getElementTypeOrSelf(type)));
      binding.type = type;
      if (auto tensor = dyn_cast<RankedTensorType>(type)) {
        for (int64_t size : tensor.getShape())
          binding.axes.push_back({std::max<int64_t>(size, 1)});
        binding.type = tensor.clone(llvm::map_to_vector(binding.axes, std::mem_fn(&Axis::size)));
      }
    }
  }
  for (const Linear &bound : meaning.domain)
    if (Interval range = rangeOf(bound); range.low < 0)
      return Miss{Miss::Parameters,
                  formatv("the meaning reads inside its tensors only while {0} is not negative, "
                          "and the op takes that to {1}",
                          textOf(bound), range.low),
                  "give the meaning a larger tile or more padding, or the op a smaller window"};
  return std::nullopt;
}

void Binder::bindResult() {
  Binding &result = match.result;
  result.indices = match.formula.position;
  ArrayRef<int64_t> shape = cast<ShapedType>(match.op.getOutputs().front().getType()).getShape();
  result.shape.assign(shape.begin(), shape.end());
  result.type = declaration.resultType();
  for (const Linear &index : result.indices)
    result.base.push_back(atFirstIteration(index));
  for (unsigned own : meaning.loops(Variable::Output)) {
    unsigned loop = loops.at(own);
    result.axes.push_back(axisOf(own));
    for (const Linear &index : result.indices)
      result.axes.back().steps.push_back(isUnit(loop) ? 0 : index.factorOf(loop) * scaleOf(own));
  }
}

Binder::Outcome Binder::run() {
  match.inputs.assign(declaration.inputs.size(), {});
  std::vector<Access> accesses;
  SmallVector<std::pair<Linear, Linear>> equations;
  Formula scratch;
  for (const auto &[own, given] : leaves) {
    std::optional<unsigned> parameter = parameterOf(own->source);
    if (own->kind == Term::Read && !parameter) {
      if (Outcome miss = findSteps(accesses.emplace_back(accessFor({own, given})))) {
        miss->likeness = static_cast<double>(accesses.size());
        return miss;
      }
    } else if (std::optional<Linear> index = TermBuilder(scratch, false).asLinear(*given)) {
      equations.emplace_back(parameter ? Linear::variable(*parameter) : own->indices.front(),
                             *index);
    } else {
      return Miss{Miss::Parameters,
                  nameOfInput(declaration, own->source) +
                      " is an index in the meaning, and data in the op",
                  "give the meaning an argument for each"};
    }
  }
  for (Access &access : accesses) {
    for (Digit &digit : access.digits) {
      if (Outcome miss = anchor(access, digit))
        return miss;
      for (auto [number, variable] : llvm::enumerate(meaning.variables))
        if (digit.isAnchored && variable.kind == Variable::Size &&
            variable.value == access.own->source && variable.dimension == digit.dimension)
          solved[number] = Linear{digit.axis.size};
    }
    if (Outcome miss = checkPadding(access, nameOf(access)))
      return miss;
  }
  for (const auto &[own, given] : equations)
    if (Outcome miss = equate(own, given))
      return miss;
  for (Access &access : accesses) {
    for (Digit &digit : access.digits)
      if (Outcome miss = digit.isAnchored ? std::nullopt : slide(access, digit))
        return miss;
    if (Outcome miss = record(access))
      return miss;
  }
  bindResult();
  return bindTheRest();
}

std::optional<Miss> bindOperands(Match &match, ArrayRef<Leaf> leaves, const LoopChoice &loops) {
  return Binder(match, leaves, loops).run();
}

} // namespace lockstep::intrinsics
