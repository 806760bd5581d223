#include "compiler/Rewriting.h"
#include "compiler/cpu/Passes.h"

#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"

using namespace mlir;

namespace lockstep::cpu {

#define GEN_PASS_DEF_LOWERVECTORS
#include "compiler/cpu/Passes.h.inc"

namespace {

struct LowerVectors : impl::LowerVectorsBase<LowerVectors> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    vector::populateVectorContractLoweringPatterns(patterns,
                                                   vector::VectorContractLowering::OuterProduct);
    vector::populateVectorMultiReductionLoweringPatterns(
        patterns, vector::VectorMultiReductionLowering::InnerParallel);
    vector::populateVectorOuterProductLoweringPatterns(patterns);
    vector::populateVectorScanLoweringPatterns(patterns);
    applyWithoutFolding(getOperation(), std::move(patterns));
  }
};

} // namespace

} // namespace lockstep::cpu
