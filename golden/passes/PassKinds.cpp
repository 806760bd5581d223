#include "golden/passes/PassKinds.h"

#include "compiler/Passes.h"
#include "compiler/Rewriting.h"
#include "golden/intrinsics/Declared.h"
#include "golden/passes/UpstreamPasses.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace lockstep {

/// For a pass that approximates and does not say how well.
static constexpr double usualUlps = 64;

/// In the order of `PassKind`.
static constexpr std::array<StringRef, 4> kindNames = {"exact", "reorders", "approximates",
                                                       "quantizes"};

/// The passes of the hardware pipeline that keep every result.
static constexpr llvm::StringLiteral exactHardwarePasses = R"(
  lockstep-absorb-cheap-ops lockstep-check-fit lockstep-expand-integer-ops lockstep-fuse-kernels
  lockstep-insert-memory-ports lockstep-legalize-generics lockstep-name-layers
  lockstep-pack-constants lockstep-pipeline-loops lockstep-plan-tiles lockstep-raise-tiled-loops
  lockstep-schedule-tasks lockstep-size-fifos lockstep-split-sliced-ops lockstep-tile-generics
  lockstep-absorb-pragmas lockstep-convert-func-to-dataflow lockstep-lower-affine-loops
  lockstep-place-tasks lockstep-choose-ports
  streamtensor-comprehensive-bufferize streamtensor-convert-dataflow-to-func
  streamtensor-convert-itensor-empty-to-instance streamtensor-convert-memref-to-pointer
  streamtensor-convert-tensor-empty-to-instance streamtensor-convert-tensor-primitive-to-linalg
  streamtensor-convert-tensor-to-kernel streamtensor-decompose-tensor-ops
  streamtensor-ensure-itensor-single-use streamtensor-fold-itensor streamtensor-fuse-linalg-fill
  streamtensor-generate-connectivity streamtensor-generate-directive
  streamtensor-generate-runtime-host-func streamtensor-lower-itensor-to-stream
  streamtensor-lower-pack-unpack streamtensor-lower-quantize-ops
  streamtensor-materialize-directive streamtensor-materialize-kernel
  streamtensor-merge-data-driven-task streamtensor-merge-task-chain
  streamtensor-pack-kernel-interface streamtensor-raise-extract-slice-to-chunk
  streamtensor-raise-scf-to-affine streamtensor-simplify-task-structure
  streamtensor-strip-annotations streamtensor-vectorize-itensor
  streamtensor-widen-kernel-interface)";

namespace {

struct Declaration {
  StringRef pass;
  PassKind kind = PassKind::Reorders;
  double ulps = usualUlps;
};

} // namespace

static std::optional<Declaration> findOwnPass(StringRef pass) {
  if (pass == "streamtensor-linalg-fake-quantize")
    return Declaration{pass, PassKind::Quantizes};
  if (pass == "streamtensor-transform-interpreter" || pass == "lockstep-build-sum-trees" ||
      pass == mappingPass)
    return Declaration{pass, PassKind::Reorders};
  if (pass == "lockstep-expand-math")
    return Declaration{pass, PassKind::Approximates, expandedMathUlps};
  SmallVector<StringRef> names;
  llvm::SplitString(exactHardwarePasses, names);
  return llvm::is_contained(names, pass) ? std::optional(Declaration{pass, PassKind::Exact})
                                         : std::nullopt;
}

static std::optional<Declaration> parseDeclaration(StringRef text) {
  auto [pass, rest] = text.rsplit('=');
  auto [name, ulps] = rest.split(':');
  const auto *kind = llvm::find(kindNames, name.trim());
  if (pass.trim().empty() || kind == kindNames.end())
    return std::nullopt;
  Declaration declaration{pass.trim(), static_cast<PassKind>(kind - kindNames.begin())};
  if (rest.contains(':') &&
      (declaration.kind != PassKind::Approximates || ulps.trim().getAsDouble(declaration.ulps) ||
       !std::isfinite(declaration.ulps) || declaration.ulps <= 0))
    return std::nullopt;
  return declaration;
}

llvm::Error validatePassKinds(ArrayRef<std::string> declarations, StringRef place) {
  for (const std::string &text : declarations)
    if (!parseDeclaration(text))
      return makeProblem(ProblemKind::BadInput,
                         llvm::formatv("'{0}pass-kind' must be NAME=exact, NAME=reorders, "
                                       "NAME=approximates[:ULPS] or NAME=quantizes, found '{1}'",
                                       place.empty() ? "--" : "", text),
                         place);
  return llvm::Error::success();
}

/// Whether MLIR allows a float op several results, so that folding or lowering it may pick another.
static bool hasOpenResult(Operation *op) {
  if (auto flags = dyn_cast<arith::ArithFastMathInterface>(op);
      flags && flags.getFastMathFlagsAttr() &&
      flags.getFastMathFlagsAttr().getValue() != arith::FastMathFlags::none)
    return true;
  if (auto flags = dyn_cast<LLVM::FastmathFlagsInterface>(op);
      flags && flags.getFastmathAttr() &&
      flags.getFastmathAttr().getValue() != LLVM::FastmathFlags::none)
    return true;
  auto isFloat = [](Type type) { return isa<FloatType>(getElementTypeOrSelf(type)); };
  if (llvm::none_of(op->getOperandTypes(), isFloat) && llvm::none_of(op->getResultTypes(), isFloat))
    return false;
  // Canonicalizing makes one rounding of these two.
  if (auto narrowing = dyn_cast<arith::TruncFOp>(op))
    return isa_and_nonnull<arith::SIToFPOp, arith::UIToFPOp, arith::TruncFOp>(
        narrowing.getIn().getDefiningOp());
  StringRef name = op->getName().getStringRef();
  return name.starts_with("math.") || name.starts_with("llvm.intr.") ||
         name.starts_with("quant.") || name.starts_with("tosa.") ||
         isa<arith::MaxNumFOp, arith::MinNumFOp, vector::ContractionOp, vector::MultiDimReductionOp,
             vector::OuterProductOp, vector::ReductionOp, vector::ScanOp, linalg::SoftmaxOp,
             scf::ReduceOp, affine::AffineParallelOp, memref::AtomicRMWOp>(op);
}

/// The functions that upstream rewrites as a difference of nearly equal numbers. No count of ulps
/// covers that.
static int64_t countCancellingFunctions(ModuleOp module) {
  int64_t count = 0;
  module.walk([&](Operation *op) {
    if (isa<math::Log1pOp, math::ExpM1Op, math::TanhOp, math::SinhOp, math::AsinhOp, math::AcoshOp,
            math::AtanhOp>(op))
      ++count;
  });
  return count;
}

std::vector<std::string> classifySteps(ArrayRef<std::string> declarations, Lowering &lowering) {
  llvm::MapVector<StringRef, Declaration> declared;
  for (const std::string &text : declarations)
    if (std::optional<Declaration> declaration = parseDeclaration(text))
      declared[declaration->pass] = *declaration;

  for (auto [position, step] : llvm::enumerate(lowering.steps)) {
    Declaration chosen = declared.lookup("*");
    if (declared.contains(step.pass)) {
      chosen = declared.lookup(step.pass);
    } else if (std::optional<Declaration> own = findOwnPass(step.pass)) {
      chosen = *own;
    } else if (std::optional<UpstreamPass> upstream = findUpstreamPass(step.pass)) {
      chosen = {.kind = upstream->kind};
      // Nearly every pass folds as it goes.
      ModuleOp before = lowering.changed(position) ? lowering.before(position) : nullptr;
      if (chosen.kind == PassKind::Exact && before &&
          (findOp(before, hasOpenResult) ||
           (position > 0 && lowering.unread.contains(position - 1))))
        chosen.kind = PassKind::Reorders;
      if (chosen.kind == PassKind::Approximates && before &&
          countCancellingFunctions(lowering.before(position + 1)) <
              countCancellingFunctions(before))
        lowering.doubts[position] = "upstream's formulas for log1p, expm1 and the hyperbolic "
                                    "functions lose their digits near zero, by design";
    }
    step.kind = chosen.kind;
    step.ulps = chosen.kind == PassKind::Approximates ? chosen.ulps : 0;
  }

  std::vector<std::string> notes;
  for (StringRef pass : llvm::make_first_range(declared))
    if (pass != "*" &&
        llvm::none_of(lowering.steps, [&](const Step &step) { return step.pass == pass; }))
      notes.push_back(("--pass-kind names '" + pass + "', which is not among the passes").str());
  return notes;
}

std::string describeKind(const Step &step) {
  std::string name = kindNames.at(static_cast<size_t>(step.kind)).str();
  return step.ulps > 0 ? llvm::formatv("{0}:{1}", name, step.ulps).str() : name;
}

} // namespace lockstep
