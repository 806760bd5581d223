#include "compiler/OptionText.h"
#include "compiler/Rewriting.h"
#include "compiler/cpu/kernels/ByteProduct.h"
#include "compiler/intrinsics/Mapping.h"
#include "compiler/intrinsics/Passes.h"
#include "compiler/intrinsics/Uses.h"
#include "compiler/intrinsics/calls/StandIn.h"
#include "compiler/intrinsics/declarations/BuiltIns.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace lockstep::intrinsics {

#define GEN_PASS_DEF_MAPINTRINSICS
#include "compiler/intrinsics/Passes.h.inc"

static SmallVector<const Declaration *> choicesFor(const Library &library, StringRef target) {
  SmallVector<const Declaration *> choices;
  for (const Declaration &declaration : library.declarations())
    if (!declaration.isHelper && isForTarget(declaration, target))
      choices.push_back(&declaration);
  return choices;
}

static bool isMapped(ModuleOp module) {
  return !usesOf(module).empty() ||
         llvm::any_of(module.getOps(), [](Operation &op) { return isInStandIn(&op); });
}

bool mayUseBuiltIns(ModuleOp module) {
  auto isBytes = [](Type type) {
    Type element = getElementTypeOrSelf(type);
    return isa<ShapedType>(type) && (element.isInteger(8) || isa<quant::QuantizedType>(element));
  };
  auto reduces = [](Operation *op) {
    auto structured = dyn_cast<linalg::LinalgOp>(op);
    return structured ? structured.getNumReductionLoops() > 0 &&
                            getElementTypeOrSelf(op->getOperands().back()).isInteger(32)
                      : op->getName().getDialectNamespace() == "tosa";
  };
  return findOp(module, reduces) && findOp(module, [&](Operation *op) {
           return llvm::any_of(op->getOperandTypes(), isBytes);
         });
}

static bool roundsOtherwise(const Declaration *declaration) {
  bool hasFloats = false;
  forEachTerm(declaration->formula.step,
              [&](const TermRef &term) { hasFloats |= isa<FloatType>(term->type); });
  bool fuses = false;
  forEachTerm(declaration->formula.step, [&](const TermRef &term) { fuses |= term->isFused; });
  return fuses || (hasFloats && declaration->formula.start);
}

llvm::Expected<std::optional<Step>> mappingStep(ModuleOp module, StringRef phase, StringRef target,
                                                const CompileOptions &options,
                                                ArrayRef<std::string> builtIns) {
  auto library = Library::load(module.getContext(), options.intrinsics);
  if (!library)
    return library.takeError();
  SmallVector<const Declaration *> choices = choicesFor(*library, target);
  // Kernels call the others themselves.
  auto mapped = llvm::filter_to_vector(builtIns, [&](StringRef family) {
    return !findLaneProducts(family) && mayUseBuiltIns(module);
  });
  if (isMapped(module) || (choices.empty() && mapped.empty()))
    return std::nullopt;
  std::string text = "lockstep-map-intrinsics{target=" + target.str();
  if (!choices.empty())
    text += " files={" + llvm::join(llvm::map_range(options.intrinsics, quoteOption), ",") + "}";
  if (!mapped.empty())
    text += " built-ins=" + llvm::join(mapped, ",");
  if (!mapped.empty() && llvm::any_of(builtIns, findLaneProducts))
    text += " spare-weights=true";
  return Step::of(phase, text + "}",
                  llvm::any_of(choices, roundsOtherwise) ? PassKind::Reorders : PassKind::Exact);
}

namespace {

struct MapIntrinsics : impl::MapIntrinsicsBase<MapIntrinsics> {
  using Base::Base;

  LogicalResult run(ModuleOp module) {
    if (target != "interp" && !findTarget(target))
      return emitError(module.getLoc()) << "there is no target '" << target.getValue() << "'";
    for (const std::string &family : builtIns)
      if (builtInText(family).empty())
        return emitError(module.getLoc())
               << "there are no built-in instructions '" << family << "'";
    auto library =
        Library::load(&getContext(), llvm::map_to_vector(*files, unquoteOption), *builtIns);
    if (!library)
      return emitError(UnknownLoc::get(&getContext()), llvm::toString(library.takeError()));
    if (isMapped(module))
      return success();

    IRRewriter rewriter(&getContext());
    SmallVector<const Declaration *> choices = choicesFor(*library, target);
    auto isSpared = [&](linalg::GenericOp op) {
      return sparesWeights && cpu::ByteProduct::covers(op);
    };
    std::vector<std::string> refusals =
        mapOps(rewriter, collect<linalg::GenericOp>(module), choices, emitterFor(target), isSpared);
    if (!refusals.empty() &&
        llvm::all_of(usesOf(module), [](const Use &use) { return use.isBuiltIn; }))
      return emitError(UnknownLoc::get(&getContext()), llvm::join(refusals, "\n"));
    recordRefusals(module, refusals);
    return success();
  }

  void runOnOperation() override {
    if (failed(run(getOperation())))
      signalPassFailure();
  }
};

} // namespace

} // namespace lockstep::intrinsics
