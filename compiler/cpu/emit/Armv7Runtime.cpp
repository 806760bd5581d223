#include "compiler/cpu/emit/Armv7Runtime.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace lockstep::cpu {

static constexpr unsigned widestConverted = 64;

/// Converts the top 64 bits, of which the last says whether any below is set, and scales that.
static Value *wideToFloat(IRBuilder<> &builder, Value *value, Type *type, bool isSigned) {
  Type *wide = value->getType();
  Value *isNegative = isSigned ? builder.CreateIsNeg(value) : builder.getFalse();
  Value *magnitude = builder.CreateSelect(isNegative, builder.CreateNeg(value), value);
  Value *shift = builder.CreateBinaryIntrinsic(
      Intrinsic::usub_sat, ConstantInt::get(wide, wide->getIntegerBitWidth() - widestConverted),
      builder.CreateBinaryIntrinsic(Intrinsic::ctlz, magnitude, builder.getFalse()));
  Value *top = builder.CreateLShr(magnitude, shift);
  Value *isInexact = builder.CreateICmpNE(builder.CreateShl(top, shift), magnitude);
  top = builder.CreateOr(builder.CreateTrunc(top, builder.getInt64Ty()),
                         builder.CreateZExt(isInexact, builder.getInt64Ty()));

  // An f32 holds every integer that does not overflow an f16.
  Type *computed = type->isDoubleTy() ? type : builder.getFloatTy();
  Value *exponent =
      builder.CreateAdd(builder.CreateTrunc(shift, builder.getInt32Ty()), builder.getInt32(127));
  Value *scale = builder.CreateBitCast(builder.CreateShl(exponent, 23), builder.getFloatTy());
  Value *result =
      builder.CreateFMul(builder.CreateUIToFP(top, computed), builder.CreateFPExt(scale, computed));
  return builder.CreateFPTrunc(builder.CreateSelect(isNegative, builder.CreateFNeg(result), result),
                               type);
}

static Value *floatToWide(IRBuilder<> &builder, Value *value, Type *wide) {
  Type *real = builder.getDoubleTy();
  value = builder.CreateFPExt(value, real);
  Value *magnitude = builder.CreateUnaryIntrinsic(Intrinsic::fabs, value);
  Value *unit = ConstantFP::get(real, 0x1p64);
  Value *high = builder.CreateFPToUI(builder.CreateFDiv(magnitude, unit), builder.getInt64Ty());
  Value *rest =
      builder.CreateFSub(magnitude, builder.CreateFMul(builder.CreateUIToFP(high, real), unit));
  Value *low = builder.CreateFPToUI(rest, builder.getInt64Ty());
  Value *result =
      builder.CreateOr(builder.CreateShl(builder.CreateZExt(high, wide), widestConverted),
                       builder.CreateZExt(low, wide));
  return builder.CreateSelect(builder.CreateFCmpOLT(value, ConstantFP::getZero(real)),
                              builder.CreateNeg(result), result);
}

static Value *expandWideConversion(Instruction &op) {
  IRBuilder<> builder(&op);
  if (isa<SIToFPInst, UIToFPInst>(op) &&
      op.getOperand(0)->getType()->getScalarSizeInBits() > widestConverted)
    return wideToFloat(builder, op.getOperand(0), op.getType(), isa<SIToFPInst>(op));
  if (isa<FPToSIInst, FPToUIInst>(op) && op.getType()->getScalarSizeInBits() > widestConverted)
    return floatToWide(builder, op.getOperand(0), op.getType());
  return nullptr;
}

/// An `index` has 64 bits on every path, and `size_t` has 32 here.
static void narrowAllocations(Module &code) {
  Function *allocate = code.getFunction("malloc");
  if (!allocate || allocate->arg_size() != 1 || !allocate->getArg(0)->getType()->isIntegerTy(64))
    return;
  for (User *user : to_vector(allocate->users())) {
    auto *call = dyn_cast<CallInst>(user);
    if (!call)
      continue;
    IRBuilder<> builder(call);
    Value *bytes = builder.CreateBinaryIntrinsic(Intrinsic::umin, call->getArgOperand(0),
                                                 builder.getInt64(UINT32_MAX));
    call->replaceAllUsesWith(
        builder.CreateCall(FunctionType::get(call->getType(), {builder.getInt32Ty()}, false),
                           allocate, {builder.CreateTrunc(bytes, builder.getInt32Ty())}));
    call->eraseFromParent();
  }
}

/// LLVM calls the ABI's name for rounding an f64 to f16, and libgcc has only its own.
static void defineDoubleToHalf(Module &code) {
  IRBuilder<> builder(code.getContext());
  auto *type = FunctionType::get(builder.getInt32Ty(), {builder.getInt64Ty()}, false);
  Function *helper = Function::Create(type, GlobalValue::InternalLinkage, "__aeabi_d2h", code);
  builder.SetInsertPoint(BasicBlock::Create(code.getContext(), "", helper));
  builder.CreateRet(
      builder.CreateCall(code.getOrInsertFunction("__gnu_d2h_ieee", type), {helper->getArg(0)}));
}

void fitArmv7Runtime(Module &code) {
  bool makesHalves = false;
  for (Function &function : code)
    for (Instruction &op : make_early_inc_range(instructions(function))) {
      makesHalves |= op.getType()->getScalarType()->isHalfTy();
      if (Value *replacement = expandWideConversion(op)) {
        op.replaceAllUsesWith(replacement);
        op.eraseFromParent();
      }
    }
  narrowAllocations(code);
  if (makesHalves)
    defineDoubleToHalf(code);
}

} // namespace lockstep::cpu
