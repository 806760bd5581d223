#include "compiler/cpu/emit/ScalarFloats.h"

#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace lockstep::cpu {

using Rewrite = Value *(*)(IRBuilder<> &, Instruction &);

static bool isFloatVector(const Value *value) {
  return isa<FixedVectorType>(value->getType()) && value->getType()->isFPOrFPVectorTy();
}

static bool computesOnLanes(Instruction &op) {
  if (!isFloatVector(&op) && none_of(op.operand_values(), isFloatVector))
    return false;
  if (auto *call = dyn_cast<IntrinsicInst>(&op))
    return isTriviallyVectorizable(call->getIntrinsicID());
  return isa<BinaryOperator, FCmpInst, CastInst>(op) && !isa<BitCastInst>(op);
}

/// Sums and products stay: without fast-math they are computed lane by lane.
static Value *unrollExtreme(IRBuilder<> &builder, Instruction &op) {
  auto *call = dyn_cast<IntrinsicInst>(&op);
  if (!call || !is_contained({Intrinsic::vector_reduce_fmaximum, Intrinsic::vector_reduce_fminimum},
                             call->getIntrinsicID()))
    return nullptr;
  Intrinsic::ID pairwise = getMinMaxReductionIntrinsicOp(call->getIntrinsicID());
  Value *lanes = call->getArgOperand(0);
  Value *extreme = nullptr;
  for (unsigned lane : seq(cast<FixedVectorType>(lanes->getType())->getNumElements())) {
    Value *element = builder.CreateExtractElement(lanes, lane);
    extreme = extreme ? builder.CreateBinaryIntrinsic(pairwise, extreme, element) : element;
  }
  return extreme;
}

static Value *unrollLanes(IRBuilder<> &builder, Instruction &op) {
  if (!computesOnLanes(op))
    return nullptr;
  auto *type = cast<FixedVectorType>(op.getType());
  auto *call = dyn_cast<IntrinsicInst>(&op);
  Value *result = PoisonValue::get(type);
  for (unsigned lane : seq(type->getNumElements())) {
    SmallVector<Value *> operands;
    for (Value *operand : call ? call->args() : op.operands())
      operands.push_back(
          operand->getType()->isVectorTy() ? builder.CreateExtractElement(operand, lane) : operand);
    Value *element = nullptr;
    if (call)
      element = builder.CreateIntrinsic(type->getElementType(), call->getIntrinsicID(), operands);
    else if (auto *comparison = dyn_cast<FCmpInst>(&op))
      element = builder.CreateFCmp(comparison->getPredicate(), operands[0], operands[1]);
    else if (auto *conversion = dyn_cast<CastInst>(&op))
      element = builder.CreateCast(conversion->getOpcode(), operands[0], type->getElementType());
    else
      element = builder.CreateNAryOp(op.getOpcode(), operands);
    result = builder.CreateInsertElement(result, element, lane);
  }
  return result;
}

/// LLVM gives even a scalar `maximum` to NEON, and cannot select one on f64.
static Value *expandExtreme(IRBuilder<> &builder, Instruction &op) {
  auto *call = dyn_cast<IntrinsicInst>(&op);
  if (!call || !is_contained({Intrinsic::maximum, Intrinsic::minimum}, call->getIntrinsicID()))
    return nullptr;
  bool largest = call->getIntrinsicID() == Intrinsic::maximum;
  Value *a = call->getArgOperand(0);
  Value *b = call->getArgOperand(1);
  Type *bits = builder.getIntNTy(op.getType()->getScalarSizeInBits());
  Value *aBits = builder.CreateBitCast(a, bits);
  Value *bBits = builder.CreateBitCast(b, bits);
  // Equal values differ at most in the sign of a zero.
  Value *ofEqual = largest ? builder.CreateAnd(aBits, bBits) : builder.CreateOr(aBits, bBits);
  Value *aWins = largest ? builder.CreateFCmpOGT(a, b) : builder.CreateFCmpOLT(a, b);
  Value *ordered = builder.CreateSelect(builder.CreateFCmpOEQ(a, b), ofEqual,
                                        builder.CreateSelect(aWins, aBits, bBits));
  Value *nan = builder.CreateBitCast(ConstantFP::getQNaN(op.getType()), bits);
  return builder.CreateBitCast(builder.CreateSelect(builder.CreateFCmpUNO(a, b), nan, ordered),
                               op.getType());
}

void keepFloatsScalar(Module &code) {
  for (Function &function : code)
    for (Rewrite rewrite : {unrollExtreme, unrollLanes, expandExtreme})
      for (Instruction &op : make_early_inc_range(instructions(function))) {
        IRBuilder<> builder(&op);
        if (Value *replacement = rewrite(builder, op)) {
          op.replaceAllUsesWith(replacement);
          op.eraseFromParent();
        }
      }
}

} // namespace lockstep::cpu
