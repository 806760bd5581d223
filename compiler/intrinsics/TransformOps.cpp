#include "compiler/Rewriting.h"
#include "compiler/intrinsics/Mapping.h"
#include "compiler/intrinsics/Passes.h"
#include "compiler/intrinsics/calls/StandIn.h"
#include "semantics/ir/Files.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Transform/IR/TransformDialect.h"
#include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.h"

#define GET_OP_CLASSES
#include "compiler/intrinsics/TransformOps.h.inc"

#define GET_OP_CLASSES
#include "compiler/intrinsics/TransformOps.cpp.inc"

using namespace mlir;
using namespace mlir::transform;

namespace lockstep::intrinsics {

/// A relative name is looked for beside the script first.
static std::string findFile(MapIntrinsicOp op) {
  auto script = op.getLoc()->findInstanceOf<FileLineColLoc>();
  std::string beside =
      joinPath(script ? llvm::sys::path::parent_path(script.getFilename()) : "", op.getFile());
  return llvm::sys::path::is_relative(op.getFile()) && llvm::sys::fs::exists(beside)
             ? beside
             : op.getFile().str();
}

static SmallVector<linalg::GenericOp> generalized(RewriterBase &rewriter,
                                                  ArrayRef<Operation *> roots) {
  SetVector<Operation *> structured;
  for (Operation *root : roots)
    root->walk([&](linalg::LinalgOp op) {
      if (!isInStandIn(op))
        structured.insert(op);
    });
  SmallVector<linalg::GenericOp> ops;
  for (Operation *op : structured) {
    rewriter.setInsertionPoint(op);
    if (auto generic = dyn_cast<linalg::GenericOp>(op))
      ops.push_back(generic);
    else if (auto made = linalg::generalizeNamedOp(rewriter, cast<linalg::LinalgOp>(op));
             succeeded(made))
      ops.push_back(*made);
  }
  return ops;
}

DiagnosedSilenceableFailure MapIntrinsicOp::apply(TransformRewriter &rewriter, TransformResults &,
                                                  TransformState &state) {
  auto library = Library::load(getContext(), findFile(*this));
  if (!library)
    return emitDefiniteFailure() << llvm::toString(library.takeError());
  if (getPath() != "interp" && !findTarget(getPath()))
    return emitDefiniteFailure() << "there is no target '" << getPath() << "'";
  SmallVector<const Declaration *> choices;
  for (const Declaration &declaration : library->declarations())
    if (!declaration.isHelper && isForTarget(declaration, getPath()) &&
        getIntrinsic().value_or(declaration.name) == declaration.name)
      choices.push_back(&declaration);
  if (choices.empty())
    return emitDefiniteFailure() << getFile() << " declares no intrinsic "
                                 << (getIntrinsic() ? "of that name " : "") << "for " << getPath();
  SmallVector<Operation *> roots = llvm::to_vector(state.getPayloadOps(getTargets()));
  if (llvm::any_of(roots, [](Operation *op) {
        return !isa<ModuleOp>(op) && !op->getParentOfType<ModuleOp>();
      }))
    return emitDefiniteFailure() << "the targets must lie in a module";
  std::vector<std::string> refusals =
      mapOps(rewriter, generalized(rewriter, roots), choices, emitterFor(getPath()));
  if (refusals.size() == choices.size())
    return emitSilenceableError() << llvm::join(refusals, "\n");
  return DiagnosedSilenceableFailure::success();
}

namespace {

struct Extension : TransformDialectExtension<Extension> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Extension)

  Extension() {
    declareGeneratedDialect<affine::AffineDialect>();
    declareGeneratedDialect<arith::ArithDialect>();
    declareGeneratedDialect<bufferization::BufferizationDialect>();
    declareGeneratedDialect<func::FuncDialect>();
    declareGeneratedDialect<math::MathDialect>();
    declareGeneratedDialect<memref::MemRefDialect>();
    declareGeneratedDialect<scf::SCFDialect>();
    declareGeneratedDialect<tensor::TensorDialect>();
    declareGeneratedDialect<vector::VectorDialect>();
    registerTransformOps<MapIntrinsicOp>();
  }
};

} // namespace

void registerTransformOps(DialectRegistry &registry) { registry.addExtensions<Extension>(); }

} // namespace lockstep::intrinsics
