#include "compiler/quantize/Scheme.h"

#include "semantics/ir/Layers.h"

#include "llvm/Support/GlobPattern.h"

using namespace mlir;

namespace lockstep::quantize {

std::string layerName(Location location) {
  if (StringRef layer = layerOf(location); !layer.empty())
    return layer.str();
  auto position = location->findInstanceOf<FileLineColLoc>();
  return position ? "line" + std::to_string(position.getLine()) : "unnamed";
}

/// A pattern covers the layers that it matches and all that are inside them.
static bool covers(StringRef pattern, StringRef layer) {
  auto glob = llvm::expectedToOptional(llvm::GlobPattern::create(pattern));
  for (size_t end = layer.size(); end != StringRef::npos; end = layer.find_last_of("./", end))
    if (StringRef part = layer.take_front(end); part == pattern || (glob && glob->match(part)))
      return true;
  return false;
}

static bool anyCovers(ArrayRef<std::string> patterns, Operation *op) {
  return llvm::any_of(patterns,
                      [&](StringRef pattern) { return covers(pattern, layerName(op->getLoc())); });
}

bool Scheme::excludes(Operation *op) const { return anyCovers(exclude, op); }
bool Scheme::halves(Operation *op) const { return anyCovers(half, op); }

/// Both ends of a long list, since a network's head and its stem are what users look for.
static std::string abbreviate(ArrayRef<std::string> names) {
  constexpr size_t shown = 8;
  if (names.size() <= 2 * shown)
    return llvm::join(names, ", ");
  return llvm::join(names.take_front(shown), ", ") + ", ..., " +
         llvm::join(names.take_back(shown), ", ");
}

llvm::Error Scheme::validate(func::FuncOp function) const {
  auto refuse = [](const Twine &cause) { return makeProblem(ProblemKind::BadInput, cause); };
  if (weightBits != 4 && weightBits != 8)
    return refuse("weights have 8 or 4 bits, not " + Twine(weightBits));
  if (groupSize < 0)
    return refuse("a group's size is positive, or 0 for whole channels, not " + Twine(groupSize));
  if (!half.empty() && !isPerToken)
    return refuse("an integer-only program has no f16 weights; 'exclude' gives a layer 16-bit "
                  "integers, and per-token activations allow 'half'");

  SmallVector<std::string> layers;
  llvm::StringSet<> seen;
  for (auto op : function.getOps<linalg::LinalgOp>())
    if (std::string layer = layerName(op->getLoc()); seen.insert(layer).second)
      layers.push_back(layer);
  for (const std::string &pattern : llvm::concat<const std::string>(exclude, half))
    if (llvm::none_of(layers, [&](StringRef layer) { return covers(pattern, layer); }))
      return refuse("'" + pattern + "' matches no layer; the program has " + abbreviate(layers));
  return llvm::Error::success();
}

} // namespace lockstep::quantize
