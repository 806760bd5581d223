#include "compiler/intrinsics/matching/Pairing.h"

#include "compiler/intrinsics/matching/Splitting.h"
#include "semantics/ir/Sorting.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using llvm::formatv;

namespace lockstep::intrinsics {

using Pairings = std::vector<Pairing>;

static constexpr size_t mostPairings = 16;

std::string nameOfInput(const Declaration &declaration, Value value) {
  auto input =
      llvm::find_if(declaration.inputs, [&](const Input &own) { return own.value == value; });
  std::string name = formatv("argument {0}", cast<BlockArgument>(value).getArgNumber());
  const Declaration *load = declaration.operands[input->operand].load;
  return load ? name + " of the load '" + load->name + "'" : name;
}

/// Follows a read back through the ops that only move elements, until `isWanted` or the last one.
static TermRef followMoves(Reader &reader, TermRef term,
                           function_ref<bool(const Term &)> isWanted) {
  while (term && term->kind == Term::Read && !isWanted(*term))
    term = reader.open(*term);
  return term;
}

TermRef constantOr(Reader &reader, const TermRef &read) {
  TermRef last = followMoves(reader, read, [](const Term &) { return false; });
  return last && last->kind == Term::Constant ? last : read;
}

static bool isExtension(const Term &term) {
  return term.kind == Term::Apply && StringRef(term.name).starts_with("arith.ext");
}

static std::string describe(const Term &term) {
  switch (term.kind) {
  case Term::Read:
    return "a plain operand";
  case Term::Accumulator:
    return "the accumulator";
  case Term::Constant:
    return "the constant " + constantText(term.constant);
  case Term::Index:
    return "an index";
  case Term::Apply:
    break;
  default:
    return term.name;
  }
  if (term.isFused)
    return "'math.fma'";
  std::string text = term.name;
  if (auto predicate = term.attributes.getAs<IntegerAttr>("predicate"))
    text += " " + (text == "arith.cmpi"
                       ? stringifyEnum(static_cast<arith::CmpIPredicate>(predicate.getInt()))
                       : stringifyEnum(static_cast<arith::CmpFPredicate>(predicate.getInt())))
                      .str();
  else if (!term.attributes.empty())
    text += formatv(" {0}", term.attributes);
  return llvm::is_contained(term.name, '.') ? "'" + text + "'" : text;
}

static Pairings miss(const Twine &difference, const Twine &remedy) {
  return {{.misses = {{Miss::Arithmetic, difference.str(), remedy.str()}}}};
}

static void keepBest(Pairings &pairings) {
  sortStably(pairings, [](const Pairing &a, const Pairing &b) {
    return std::pair(a.misses.size(), -a.alike) < std::pair(b.misses.size(), -b.alike);
  });
  pairings.resize(std::min(pairings.size(), mostPairings));
}

namespace {

class Pairer {
public:
  Pairer(const Declaration &declaration, Reader &reader)
      : declaration(declaration), reader(reader) {}

  Pairings pair(const TermRef &own, const TermRef &given) {
    if (--budget < 0)
      return miss("the two computations are too long to compare", "declare a shorter meaning");
    if (own->kind == Term::Read)
      return pairRead(own, given);
    TermRef opened = followMoves(reader, given, [](const Term &) { return false; });
    const Term &other = opened && opened->kind != Term::Opaque ? *opened : *given;
    if (own->kind == Term::Apply && other.kind == Term::Apply)
      return pairApplied(*own, other);
    if (own->kind == Term::Accumulator && other.kind == Term::Accumulator)
      return {Pairing()};
    if (own->kind == Term::Constant && other.kind == Term::Constant &&
        own->constant == other.constant)
      return {Pairing()};
    if (std::optional<Linear> index =
            own->kind == Term::Index ? reader.asLinear(other) : std::nullopt)
      return {{.leaves = {{own, TermBuilder::index(own->type, *index)}}}};
    if (isExtension(*own) && own->children[0]->kind == Term::Read && other.kind == Term::Read)
      return wrongOperandType(*own->children[0], other);
    return wrongTerm(*own, other);
  }

private:
  Pairings wrongTerm(const Term &own, const Term &given) const {
    return miss("the op has " + describe(given) + " where the meaning has " + describe(own),
                "write the same in both, or declare a second intrinsic that has " +
                    describe(given));
  }

  Pairings wrongOperandType(const Term &own, const Term &given) const {
    return miss(
        formatv("{0} holds {1}, but the op gives it {2}", nameOfInput(declaration, own.source),
                own.type, given.type),
        formatv("declare it on {0}, or convert the op's operand to {1}", given.type, own.type));
  }

  /// The tensor from which the operand is best taken.
  TermRef sourceFor(const Term &own, TermRef given) {
    if (own.constant)
      if (TermRef padded =
              followMoves(reader, given, [](const Term &read) { return read.constant != nullptr; });
          padded && padded->kind == Term::Read)
        return padded;
    given = constantOr(reader, given);
    while (given->kind == Term::Read) {
      auto slice = given->source.getDefiningOp<tensor::ExtractSliceOp>();
      TermRef earlier = slice && !slice.getOffsets().empty() ? nullptr : reader.open(*given);
      if (!earlier || earlier->kind != Term::Read || earlier->constant || !isComputable(*earlier))
        break;
      given = earlier;
    }
    return given;
  }

  Pairings pairRead(const TermRef &own, const TermRef &given) {
    bool isMove = own == declaration.formula.step;
    if (given->usesAccumulator ? given->kind != Term::Accumulator || declaration.formula.start
                               : isMove && given->kind != Term::Read)
      return wrongTerm(*own, *given);
    if (own->type != given->type)
      return wrongOperandType(*own, *given);
    TermRef source = isMove ? given : sourceFor(*own, given);
    auto shaped =
        source->kind == Term::Read ? dyn_cast<ShapedType>(source->source.getType()) : nullptr;
    if (shaped && (!shaped.hasStaticShape() || shaped.getNumElements() == 0))
      return miss(formatv("the op reads a {0}", shaped), "give it a static shape with elements");
    if (source->kind != Term::Read && !source->usesAccumulator && !isComputable(*source))
      return miss("the op has " + describe(*source) + " for " +
                      nameOfInput(declaration, own->source) + ", which cannot be computed apart",
                  "compute that in an op of its own");
    return {{.leaves = {{own, source}}}};
  }

  Pairings pairApplied(const Term &own, const Term &given) {
    Pairing start;
    if (own.name != given.name || own.attributes != given.attributes ||
        own.children.size() != given.children.size() || (given.isFused && !own.isFused))
      start = wrongTerm(own, given).front();
    else
      start.alike = 1;
    if (own.children.size() != given.children.size())
      return {start};
    Pairings all = pairChildren(start, own.children, given.children);
    if (own.commutes || given.commutes)
      llvm::append_range(all,
                         pairChildren(start, own.children, {given.children[1], given.children[0]}));
    // An operand of the wrong type explains it better.
    for (Pairing &pairing : all)
      if (pairing.misses.empty() && own.type != given.type)
        pairing.misses = miss(formatv("the op's {0} gives {1}, and the meaning's {2}",
                                      describe(given), given.type, own.type),
                              formatv("declare a meaning that computes in {0}", given.type))
                             .front()
                             .misses;
    keepBest(all);
    return all;
  }

  Pairings pairChildren(const Pairing &start, ArrayRef<TermRef> owns, ArrayRef<TermRef> givens) {
    Pairings all = {start};
    for (auto [own, given] : llvm::zip(owns, givens)) {
      Pairings longer;
      for (const Pairing &part : pair(own, given)) {
        for (Pairing whole : all) {
          llvm::append_range(whole.leaves, part.leaves);
          llvm::append_range(whole.misses, part.misses);
          whole.alike += part.alike;
          longer.push_back(std::move(whole));
        }
      }
      keepBest(longer);
      all = std::move(longer);
    }
    return all;
  }

  const Declaration &declaration;
  Reader &reader;
  int64_t budget = 20'000;
};

} // namespace

Pairings pairTerms(const Declaration &declaration, Reader &reader, const TermRef &given) {
  return Pairer(declaration, reader).pair(declaration.formula.step, given);
}

} // namespace lockstep::intrinsics
