#include "compiler/cpu/implementations/CCall.h"

#include "semantics/ir/Tensor.h"

#include "llvm/IR/Module.h"

using mlir::ShapedType;

namespace lockstep::cpu {

/// `fields` are those of its descriptor: two pointers, the offset, the sizes and the strides.
static void passBuffer(llvm::IRBuilder<> &builder, mlir::MemRefType type,
                       llvm::ArrayRef<llvm::Value *> fields,
                       llvm::SmallVectorImpl<llvm::Value *> &arguments) {
  auto *element = llvm::ArrayType::get(builder.getInt8Ty(), elementBytes(type.getElementType()));
  arguments.push_back(builder.CreatePointerBitCastOrAddrSpaceCast(
      builder.CreateGEP(element, fields[1], fields[2]), builder.getPtrTy()));
  llvm::SmallVector<int64_t> numbers(type.getShape());
  llvm::append_range(numbers, type.getStridesAndOffset().first);
  for (auto [number, field] : llvm::zip(numbers, fields.drop_front(3)))
    if (ShapedType::isDynamic(number))
      arguments.push_back(field);
}

llvm::Value *callC(llvm::IRBuilder<> &builder, llvm::Function &standIn,
                   const intrinsics::Declaration &declaration) {
  llvm::SmallVector<llvm::Value *> given(llvm::make_pointer_range(standIn.args()));
  llvm::ArrayRef<llvm::Value *> rest = given;
  llvm::SmallVector<llvm::Value *> arguments;
  for (mlir::Type carrier : declaration.signature.getInputs()) {
    auto buffer = llvm::dyn_cast<mlir::MemRefType>(carrier);
    size_t fields = buffer ? 3 + 2 * buffer.getRank() : 1;
    if (buffer)
      passBuffer(builder, buffer, rest.take_front(fields), arguments);
    else
      arguments.push_back(rest.front());
    rest = rest.drop_front(fields);
  }

  auto *type = llvm::FunctionType::get(
      standIn.getReturnType(), llvm::map_to_vector(arguments, std::mem_fn(&llvm::Value::getType)),
      /*isVarArg=*/false);
  llvm::CallInst *call =
      builder.CreateCall(standIn.getParent()->getOrInsertFunction(
                             mlir::func::FuncOp(declaration.implementation).getName(), type),
                         arguments);
  // The caller widens `bool`, `int8_t` and `int16_t`.
  for (auto [position, argument] : llvm::enumerate(arguments))
    if (auto *integer = llvm::dyn_cast<llvm::IntegerType>(argument->getType());
        integer && integer->getBitWidth() < 32)
      call->addParamAttr(position, integer->getBitWidth() == 1 ? llvm::Attribute::ZExt
                                                               : llvm::Attribute::SExt);
  return call;
}

} // namespace lockstep::cpu
