#include "compiler/intrinsics/Mapping.h"

#include "compiler/Rewriting.h"
#include "compiler/cuda/tensors/ScalarCalls.h"
#include "compiler/hardware/instructions/MapToInstruction.h"
#include "compiler/intrinsics/calls/CallLoops.h"
#include "compiler/intrinsics/calls/StandIn.h"
#include "compiler/intrinsics/matching/Search.h"
#include "compiler/intrinsics/matching/Splitting.h"
#include "semantics/ir/Layers.h"

#include "mlir/Transforms/RegionUtils.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using llvm::formatv;

namespace lockstep::intrinsics {

static bool isHardware(StringRef target) { return target == "rtl" || target == "hls"; }

bool isForTarget(const Declaration &declaration, StringRef target) {
  if (target == "interp")
    return true;
  if (!declaration.targets.empty() && !llvm::is_contained(declaration.targets, target))
    return false;
  if (target == "cuda")
    return declaration.kind != Declaration::C && declaration.kind != Declaration::Module;
  return !isHardware(target) || declaration.kind == Declaration::None ||
         declaration.kind == Declaration::Module;
}

const Emitter &emitterFor(StringRef target) {
  if (target == "cuda")
    return cuda::scalarCallEmitter();
  return isHardware(target) ? hardware::instructionEmitter() : callEmitter();
}

namespace {

/// The nearest that a declaration came to an op, which may be gone by now.
struct Nearest {
  Miss miss;
  std::optional<Location> location;
  std::string loops;
};

class Mapper {
public:
  Mapper(RewriterBase &rewriter, ArrayRef<const Declaration *> choices, const Emitter &emitter,
         function_ref<bool(linalg::GenericOp)> isSpared)
      : rewriter(rewriter), choices(choices), emitter(emitter), isSpared(isSpared) {}

  std::vector<std::string> run(ArrayRef<linalg::GenericOp> ops) {
    pending.insert(ops.begin(), ops.end());
    // Consumers come first, since a match may take in the ops before it.
    while (!pending.empty())
      visit(cast<linalg::GenericOp>(pending.pop_back_val()));
    std::vector<std::string> refusals;
    for (const Declaration *choice : choices)
      if (!choice->isBuiltIn && !used.contains(choice))
        refusals.push_back(refusalOf(*choice));
    return refusals;
  }

private:
  void visit(linalg::GenericOp op);
  void remember(const Declaration *choice, linalg::GenericOp op, const Miss &miss);
  void apply(Match match);
  void eraseUnused(const SetVector<Value> &values);
  std::string refusalOf(const Declaration &choice) const;

  RewriterBase &rewriter;
  ArrayRef<const Declaration *> choices;
  const Emitter &emitter;
  function_ref<bool(linalg::GenericOp)> isSpared;
  SetVector<Operation *> pending;
  DenseSet<const Declaration *> used;
  DenseMap<const Declaration *, Nearest> nearest;
};

} // namespace

void Mapper::remember(const Declaration *choice, linalg::GenericOp op, const Miss &miss) {
  Nearest &known = nearest[choice];
  if (known.location && known.miss.isNearerThan(miss))
    return;
  std::vector<std::string> loops;
  for (auto [loop, extent] : llvm::enumerate(op.getStaticLoopRanges()))
    loops.push_back(
        formatv("d{0} < {1}", loop, ShapedType::isDynamic(extent) ? "?" : std::to_string(extent)));
  known = {miss, op.getLoc(), llvm::join(loops, ", ")};
}

void Mapper::visit(linalg::GenericOp op) {
  std::optional<Match> best;
  std::optional<Finding> inner;
  for (const Declaration *choice : choices) {
    if (choice->isBuiltIn &&
        ((best && !best->declaration->isBuiltIn) || (isSpared && isSpared(op))))
      break;
    Finding finding = search(*choice, op, emitter);
    if (finding.match && (!best || isCheaper(*finding.match, *best))) {
      if (best)
        remember(best->declaration, op, {Miss::Target, "'" + choice->name + "' does it for less"});
      best = std::move(finding.match);
      continue;
    }
    remember(choice, op,
             finding.match && best
                 ? Miss{Miss::Target, "'" + best->declaration->name + "' does it as well"}
                 : finding.miss);
    if (finding.part && !inner)
      inner = std::move(finding);
  }
  if (best)
    return apply(std::move(*best));
  if (!inner)
    return;
  pending.insert(moveOutOfBody(op, inner->formula, inner->part));
  pending.insert(op);
}

void Mapper::apply(Match match) {
  const Declaration &declaration = *match.declaration;
  std::vector<std::string> peeled;
  while (match.peeledLoop) {
    unsigned loop = *match.peeledLoop;
    int64_t left = match.extent(loop) % match.tile[loop];
    peeled.push_back(formatv("peels {0} of d{1}", left, loop));
    linalg::GenericOp main = splitLoop(match.op, loop, match.extent(loop) - left);
    Finding finding = search(declaration, main, emitter);
    if (!finding.match)
      return remember(&declaration, main, finding.miss);
    match = std::move(*finding.match);
  }

  linalg::GenericOp op = match.op;
  SetVector<Value> read(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op.getRegion(), read);
  for (Binding &binding : match.inputs) {
    if (binding.source || binding.parameter || binding.isAccumulator)
      continue;
    if (binding.term->kind == Term::Constant) {
      OpBuilder builder(op);
      binding.source = arith::ConstantOp::create(builder, op.getLoc(), binding.term->constant);
      continue;
    }
    linalg::GenericOp apart = computeApart(op, match.formula, binding.term);
    binding.source = outputOf(apart);
    if (binding.term->kind == Term::Apply)
      pending.insert(apart);
  }

  std::vector<std::string> tile;
  std::vector<std::string> fit = {""};
  for (unsigned loop : llvm::seq(op.getNumLoops())) {
    tile.push_back(std::to_string(match.tile[loop]));
    if (match.isPadded(loop))
      fit.push_back(formatv("pads d{0} from {1} to {2}", loop, match.extent(loop),
                            match.tiles(loop) * match.tile[loop]));
  }
  fit.front() = "tiles of " + (tile.empty() ? "1" : llvm::join(tile, "x"));
  llvm::append_range(fit, peeled);
  auto module = op->getParentOfType<ModuleOp>();
  Use use = useOf(declaration, op, match.calls(), "");
  llvm::append_range(fit, emitter.emit(match));
  use.fit = llvm::join(fit, ", ");
  recordUse(module, use);
  used.insert(&declaration);
  eraseUnused(read);
}

/// Such as a pad or a fill that the intrinsic does itself.
void Mapper::eraseUnused(const SetVector<Value> &values) {
  SetVector<Operation *> makers;
  for (Value value : values)
    if (Operation *maker = value.getDefiningOp())
      makers.insert(maker);
  while (!makers.empty()) {
    Operation *op = makers.pop_back_val();
    if (!isOpTriviallyDead(op))
      continue;
    for (Value operand : op->getOperands())
      if (Operation *maker = operand.getDefiningOp())
        makers.insert(maker);
    op->walk([&](Operation *inner) { pending.remove(inner); });
    rewriter.eraseOp(op);
  }
}

std::string Mapper::refusalOf(const Declaration &choice) const {
  std::string text = formatv("'{0}' ({1}) is used nowhere", choice.name,
                             describeLocation(choice.meaning->getLoc()));
  Nearest known = nearest.lookup(&choice);
  if (!known.location)
    return text + ": the program has no linalg op\n  to change: write the work as a linalg op";
  text += "\n  nearest: the op";
  if (std::string place = describeLocation(*known.location); !place.empty())
    text += " at " + place;
  if (StringRef layer = layerOf(*known.location); !layer.empty())
    text += " in layer '" + layer.str() + "'";
  if (!known.loops.empty())
    text += ", with the loops " + known.loops;
  auto [difference, remedy] =
      known.miss.remedy.empty()
          ? StringRef(known.miss.difference).rsplit("; ")
          : std::pair<StringRef, StringRef>(known.miss.difference, known.miss.remedy);
  text += "\n  differs: " + difference.str();
  return remedy.empty() ? text : text + "\n  to change: " + remedy.str();
}

std::vector<std::string> mapOps(RewriterBase &rewriter, ArrayRef<linalg::GenericOp> ops,
                                ArrayRef<const Declaration *> choices, const Emitter &emitter,
                                function_ref<bool(linalg::GenericOp)> isSpared) {
  return Mapper(rewriter, choices, emitter, isSpared).run(ops);
}

} // namespace lockstep::intrinsics
