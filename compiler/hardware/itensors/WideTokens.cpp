#include "compiler/hardware/itensors/WideTokens.h"

#include "compiler/hardware/itensors/Lanes.h"
#include "compiler/hardware/itensors/Links.h"
#include "compiler/hardware/itensors/Runs.h"
#include "compiler/hardware/itensors/Tasks.h"
#include "semantics/ir/Tensor.h"
#include "semantics/ir/dataflow/Channels.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

/// The itensor of one run of each token, which starts at the row-major position `first`.
static ITensorType partOf(ITensorType whole, int64_t first, int64_t lanes) {
  SmallVector<int64_t> tile = whole.getTileShape();
  SmallVector<AffineExpr> offsets;
  for (auto [offset, shift] :
       llvm::zip(whole.getMap().getResults(), delinearize(first, computeStrides(tile))))
    offsets.push_back(offset + shift);
  return ITensorType::get(
      whole.getContext(),
      VectorType::get(runTile(tile, lanes).value_or(tile), whole.getScalarType()), whole.getTrips(),
      whole.getSteps(), AffineMap::get(whole.getTrips().size(), 0, offsets, whole.getContext()),
      whole.getDepth());
}

static void split(ITensorWriteOp write, ITensorReadOp read, int64_t maxBits) {
  ITensorType written = write.getType();
  ITensorType wanted = read.getSource().getType();
  auto token = cast<VectorType>(written.getTokenType());
  int64_t lanes = std::max<int64_t>(1, maxBits / elementBits(token.getElementType()));
  while (!runTile(written.getTileShape(), lanes) || !runTile(wanted.getTileShape(), lanes))
    --lanes;

  ImplicitLocOpBuilder builder(write.getLoc(), write);
  Value flat = reshapeVector(builder, write.getToken(), flatType(token));
  Values tokens;
  SmallVector<Type> types;
  for (int64_t first = 0; first < token.getNumElements(); first += lanes) {
    ITensorType type = partOf(written, first, lanes);
    Value run = vector::ShuffleOp::create(builder, flat, flat,
                                          llvm::to_vector(llvm::seq(first, first + lanes)));
    tokens.push_back(reshapeVector(builder, run, cast<VectorType>(type.getTokenType())));
    types.push_back(type);
  }

  Value joined;
  int64_t count = 0;
  for (Value part : writeBeside(write, tokens, types)) {
    builder.setInsertionPoint(read->getParentOfType<TaskOp>());
    if (ITensorType type = partOf(wanted, count, lanes); type != part.getType())
      part = ITensorRepackOp::create(builder, type, part);
    builder.setInsertionPoint(read);
    Value run = ITensorReadOp::create(builder, part, read.getGuard());
    run = reshapeVector(builder, run, flatType(cast<VectorType>(run.getType())));
    count += lanes;
    joined =
        joined ? vector::ShuffleOp::create(builder, joined, run, llvm::to_vector(llvm::seq(count)))
               : run;
  }
  read.replaceAllUsesWith(reshapeVector(builder, joined, cast<VectorType>(read.getType())));
  read.erase();
  unthread(write);
  write.erase();
}

void splitWideTokens(KernelOp kernel, int64_t maxBits) {
  for (ITensorWriteOp write : collect<ITensorWriteOp>(kernel)) {
    auto token = dyn_cast<VectorType>(write.getToken().getType());
    auto read = cast_if_present<ITensorReadOp>(readerOf(write));
    if (token && read && isa<VectorType>(read.getType()) && token.getNumElements() > 1 &&
        tokenBits(token) > maxBits)
      split(write, read, maxBits);
  }
}

} // namespace lockstep::hardware
