#include "semantics/ir/Nesting.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/IntegerSet.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace lockstep {

static constexpr int mostBrackets = 256;
/// For what takes less stack than a region does.
static constexpr int mostLevels = 1000;

static bool isInName(char c) { return llvm::isAlnum(c) || StringRef("_.$%#!@^").contains(c); }

/// The length of the comment, string, name or punctuation that `text` starts with.
static size_t tokenLength(StringRef text) {
  if (text.starts_with("//"))
    return std::min(text.find('\n'), text.size());
  if (text.front() == '"') {
    size_t end = 1;
    while (end < text.size() && text[end] != '"' && text[end] != '\n')
      end += text[end] == '\\' ? 2 : 1;
    return std::min(end + 1, text.size());
  }
  if (text.starts_with("->") || text.starts_with("<=") || text.starts_with(">="))
    return 2;
  return std::max<size_t>(1, text.take_while(isInName).size());
}

llvm::Error checkNesting(StringRef text, StringRef file, size_t firstLine) {
  int depth = 0;
  int operators = 0;
  for (StringRef rest = text; !(rest = rest.ltrim()).empty();) {
    auto refuse = [&](const Twine &cause) {
      size_t line = firstLine + text.drop_back(rest.size()).count('\n');
      return makeProblem(ProblemKind::BadInput, cause, (file + ":" + Twine(line)).str());
    };
    StringRef token = rest.take_front(tokenLength(rest));
    auto isOneOf = [&](StringRef marks) { return token.size() == 1 && marks.contains(token[0]); };
    if (isOneOf(")]}>"))
      depth = std::max(0, depth - 1);
    if (isOneOf("([{<") && ++depth > mostBrackets)
      return refuse("brackets may nest at most " + Twine(mostBrackets) + " deep");
    if (isOneOf(",:={}"))
      operators = 0;
    if ((isOneOf("+-*") || token == "floordiv" || token == "ceildiv" || token == "mod") &&
        ++operators > mostLevels)
      return refuse("an affine expression may have at most " + Twine(mostLevels) + " operators");
    rest = rest.drop_front(token.size());
  }
  return llvm::Error::success();
}

llvm::Error checkKeyNesting(StringRef text, StringRef file) {
  size_t number = 0;
  for (StringRef line : llvm::split(text, '\n')) {
    ++number;
    for (StringRef item : llvm::split(line, ','))
      if (std::cmp_greater(item.count('.'), mostLevels))
        return makeProblem(ProblemKind::BadInput,
                           "a key may have at most " + Twine(mostLevels) + " dots",
                           (file + ":" + Twine(number)).str());
  }
  return llvm::Error::success();
}

namespace {

/// Counts levels, but goes no further down than it takes to know that there are too many.
class Gauge {
public:
  template <typename Part>
  bool fits(Part part) {
    return !part || heightOf(part, 0) <= mostLevels;
  }

private:
  template <typename Part>
  int heightOf(Part part, int depth) {
    if (depth > mostLevels)
      return depth;
    // A type may hold itself, and then finds the 0 that it starts with.
    if (auto [known, isNew] = heights.try_emplace(part.getAsOpaquePointer(), 0); !isNew)
      return known->second;
    int height = 0;
    forEachChild(part,
                 [&](auto child) { height = std::max(height, 1 + heightOf(child, depth + 1)); });
    return heights[part.getAsOpaquePointer()] = height;
  }

  static void forEachChild(AffineExpr expression, auto visit) {
    if (auto binary = dyn_cast<AffineBinaryOpExpr>(expression))
      llvm::for_each(std::array{binary.getLHS(), binary.getRHS()}, visit);
  }
  static void forEachChild(Type type, auto visit) { type.walkImmediateSubElements(visit, visit); }
  static void forEachChild(Attribute attribute, auto visit) {
    if (auto map = dyn_cast<AffineMapAttr>(attribute))
      llvm::for_each(map.getValue().getResults(), visit);
    if (auto set = dyn_cast<IntegerSetAttr>(attribute))
      llvm::for_each(set.getValue().getConstraints(), visit);
    attribute.walkImmediateSubElements(visit, visit);
  }

  llvm::DenseMap<const void *, int> heights;
};

} // namespace

static bool fitsByItself(Operation *op, Gauge &gauge) {
  auto fits = [&](Value value) {
    return gauge.fits(value.getType()) && gauge.fits<Attribute>(value.getLoc());
  };
  for (Region &region : op->getRegions())
    for (Block &block : region)
      if (!llvm::all_of(block.getArguments(), fits))
        return false;
  return gauge.fits<Attribute>(op->getLoc()) && gauge.fits<Attribute>(op->getAttrDictionary()) &&
         llvm::all_of(op->getResults(), fits);
}

llvm::Error checkNesting(Operation *root, StringRef file) {
  Gauge gauge;
  for (SmallVector<std::pair<Operation *, int>> pending{{root, 0}}; !pending.empty();) {
    auto [op, depth] = pending.pop_back_val();
    if (depth > mostBrackets + 1)
      return makeProblem(ProblemKind::BadInput,
                         "regions may nest at most " + Twine(mostBrackets) + " deep", file);
    if (!fitsByItself(op, gauge))
      return makeProblem(ProblemKind::BadInput,
                         "attributes, types and locations may nest at most " + Twine(mostLevels) +
                             " deep, and those of a '" + op->getName().getStringRef() +
                             "' go deeper",
                         file);
    for (Region &region : op->getRegions())
      for (Operation &inner : region.getOps())
        pending.emplace_back(&inner, depth + 1);
  }
  return llvm::Error::success();
}

} // namespace lockstep
