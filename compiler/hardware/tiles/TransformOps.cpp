#include "compiler/hardware/tiles/TransformOps.h"

#include "compiler/hardware/itensors/Kernels.h"
#include "compiler/hardware/linalg/Generics.h"
#include "compiler/hardware/tiles/Nest.h"

#include "mlir/Dialect/Transform/IR/TransformDialect.h"
#include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.h"

#define GET_OP_CLASSES
#include "compiler/hardware/tiles/TransformOps.h.inc"

#define GET_OP_CLASSES
#include "compiler/hardware/tiles/TransformOps.cpp.inc"

using namespace mlir;
using namespace mlir::transform;

namespace lockstep::hardware {

static FailureOr<linalg::GenericOp> prepare(TransformRewriter &rewriter, linalg::LinalgOp target) {
  if (!isa<func::FuncOp>(target->getParentOp()))
    return target.emitOpError(
        "can be given a schedule only while it stands directly in a function");
  FailureOr<linalg::GenericOp> generic = generalize(rewriter, target);
  if (failed(generic))
    return target.emitOpError("has no generic form");
  return generic;
}

static DiagnosedSilenceableFailure note(TransformRewriter &rewriter, linalg::LinalgOp target,
                                        StringRef name, Attribute value,
                                        ApplyToEachResultList &results) {
  FailureOr<linalg::GenericOp> generic = prepare(rewriter, target);
  if (failed(generic) || failed(requireLegalized(*generic)))
    return DiagnosedSilenceableFailure::definiteFailure();
  (*generic)->setAttr(name, value);
  if (failed(Schedule::of(*generic)))
    return DiagnosedSilenceableFailure::definiteFailure();
  results.push_back(*generic);
  return DiagnosedSilenceableFailure::success();
}

DiagnosedSilenceableFailure TransformTileOp::applyToOne(TransformRewriter &rewriter,
                                                        linalg::LinalgOp target,
                                                        ApplyToEachResultList &results,
                                                        TransformState &) {
  return note(rewriter, target, tileAttribute, getSizesAttr(), results);
}

DiagnosedSilenceableFailure TransformPermuteOp::applyToOne(TransformRewriter &rewriter,
                                                           linalg::LinalgOp target,
                                                           ApplyToEachResultList &results,
                                                           TransformState &) {
  return note(rewriter, target, orderAttribute, getOrderAttr(), results);
}

DiagnosedSilenceableFailure TransformUnrollOp::applyToOne(TransformRewriter &rewriter,
                                                          linalg::LinalgOp target,
                                                          ApplyToEachResultList &results,
                                                          TransformState &) {
  return note(rewriter, target, unrollAttribute, getFactorsAttr(), results);
}

DiagnosedSilenceableFailure TransformMakeKernelOp::applyToOne(TransformRewriter &rewriter,
                                                              linalg::LinalgOp target,
                                                              ApplyToEachResultList &results,
                                                              TransformState &) {
  UniqueNames nestNames;
  UniqueNames taskNames;
  FailureOr<linalg::GenericOp> generic = prepare(rewriter, target);
  if (succeeded(generic))
    generic = legalizeGeneric(*generic);
  if (failed(generic))
    return DiagnosedSilenceableFailure::definiteFailure();
  FailureOr<scf::ExecuteRegionOp> nest = tileGeneric(*generic, nestNames);
  if (failed(nest))
    return DiagnosedSilenceableFailure::definiteFailure();
  FailureOr<dataflow::KernelOp> kernel = convertNest(*nest, taskNames);
  if (failed(kernel))
    return DiagnosedSilenceableFailure::definiteFailure();
  results.push_back(*kernel);
  return DiagnosedSilenceableFailure::success();
}

namespace {

struct Extension : TransformDialectExtension<Extension> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Extension)

  Extension() {
    declareGeneratedDialect<affine::AffineDialect>();
    declareGeneratedDialect<arith::ArithDialect>();
    declareGeneratedDialect<dataflow::DataflowDialect>();
    declareGeneratedDialect<scf::SCFDialect>();
    declareGeneratedDialect<tensor::TensorDialect>();
    registerTransformOps<TransformTileOp, TransformPermuteOp, TransformUnrollOp,
                         TransformMakeKernelOp>();
  }
};

} // namespace

void registerTransformOps(DialectRegistry &registry) { registry.addExtensions<Extension>(); }

} // namespace lockstep::hardware
