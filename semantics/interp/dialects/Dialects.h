// Each dialect's rules, and the pieces of meaning that dialects share.
#pragma once

#include "semantics/interp/arithmetic/Arithmetic.h"
#include "semantics/interp/engine/Decoder.h"

#include "mlir/Interfaces/ViewLikeInterface.h"

namespace lockstep::interp {

void addAffineOps(OpTable &table);
void addArithOps(OpTable &table); ///< With math, index and ub.
void addBufferizationOps(OpTable &table);
void addControlOps(OpTable &table); ///< func and cf.
void addDataflowOps(OpTable &table);
void addLinalgOps(OpTable &table);
void addLlvmOps(OpTable &table);
void addLlvmMemoryOps(OpTable &table);
void addMemRefOps(OpTable &table);
void addScfOps(OpTable &table);
void addTensorOps(OpTable &table);
void addVectorOps(OpTable &table);

// Arithmetic.

/// The name in `Arithmetic::find` of an op that is one such operation, or empty.
llvm::StringRef arithmeticNameOf(mlir::Operation *op);
/// The operation called `name`, on the types of `op` and with its predicate.
std::optional<Arithmetic> arithmeticOf(Decoder &d, mlir::Operation *op, llvm::StringRef name);
std::optional<Arithmetic> arithmeticOf(Decoder &d, llvm::StringRef name, mlir::Type result,
                                       mlir::TypeRange operands, unsigned outcomes = 0);
/// On scalars, vectors or tensors. Does nothing without an `operation`.
void emitArithmetic(Decoder &d, const std::optional<Arithmetic> &operation, Reg result,
                    llvm::ArrayRef<Reg> operands);
/// Decodes `op` as the operation called `name`.
void decodeArithmetic(Decoder &d, mlir::Operation *op, llvm::StringRef name);
/// Decodes a call of a C math function, or gives false if `callee` is none.
bool decodeMathCall(Decoder &d, mlir::Operation *call, llvm::StringRef callee);
/// Writes the value of an LLVM constant or global over zeros. False if it does not fit.
bool writeLlvmConstant(mlir::Attribute value, mlir::Type type,
                       llvm::MutableArrayRef<uint8_t> bytes);

// Control.

void decodeCall(Decoder &d, mlir::Operation *call, mlir::FunctionOpInterface callee);
/// The operands are the condition, then those of each successor.
void decodeConditionalBranch(Decoder &d, mlir::Operation *op);
void decodeBranch(Decoder &d, mlir::Operation *op);
/// Successor 0 is the default, and the others go with `cases`.
void decodeSwitch(Decoder &d, mlir::Operation *op, mlir::DenseIntElementsAttr cases);
/// Runs region 0 of `op`, or region 1 after a jump to `otherwise`.
void decodeAlternatives(Decoder &d, mlir::Operation *op, Label *otherwise);
/// A loop whose body's arguments are the counter, then values that start as `inits`.
void decodeCountedLoop(Decoder &d, mlir::Operation *op, Decoder::Loop loop,
                       mlir::OperandRange inits);

// Tensors and memrefs.

/// The offsets, sizes and strides of a slice op.
class Slice {
public:
  Slice(Decoder &d, mlir::OffsetSizeAndStrideOpInterface op, llvm::SmallBitVector dropped);
  /// Narrows `view` to the slice. False if the run has failed.
  bool narrow(Frame &f, View &view) const;

private:
  Regs offsets, sizes, strides;
  llvm::SmallBitVector dropped;
};

/// A register for each size of `type`, taking the dynamic ones from `dynamicSizes`.
Regs sizesOf(Decoder &d, mlir::Type type, mlir::ValueRange dynamicSizes);
/// Honours the type's static offset and strides.
View allocateMemRef(Machine &machine, mlir::MemRefType type, llvm::ArrayRef<int64_t> sizes,
                    Mark mark);
/// A row-major buffer that holds `value`.
View constantView(Decoder &d, mlir::Attribute value, mlir::ShapedType type);
/// Fails the run unless `sizes` are `expected`, where those are not dynamic.
bool checkShape(Machine &machine, llvm::ArrayRef<int64_t> sizes, llvm::ArrayRef<int64_t> expected);
/// Copies between views of one shape, which may overlap.
void copyView(Frame &f, const View &to, const View &from);

// These serve a tensor op and its memref twin alike.
void decodeDim(Decoder &d, mlir::Operation *op);
void decodeRank(Decoder &d, mlir::Operation *op);
void decodeLoad(Decoder &d, mlir::Operation *op);
void decodeReshape(Decoder &d, mlir::Operation *op);
/// A tensor of undefined elements.
void decodeEmpty(Decoder &d, mlir::Value result, mlir::ValueRange dynamicSizes);

} // namespace lockstep::interp
