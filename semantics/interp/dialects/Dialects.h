// Each dialect's rules, and the pieces of meaning that dialects share.
#pragma once

#include "semantics/interp/arithmetic/Arithmetic.h"
#include "semantics/interp/engine/Decoder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

namespace lockstep::interp {

void addAffineOps(OpTable &table);
void addArithOps(OpTable &table); ///< With math, index and ub.
void addAtomicOps(OpTable &table);
void addBufferizationOps(OpTable &table);
void addControlOps(OpTable &table); ///< func and cf.
void addDataflowOps(OpTable &table);
void addGpuOps(OpTable &table); ///< With nvgpu.
void addLinalgOps(OpTable &table);
void addLinalgCompositeOps(OpTable &table);
void addLlvmIntrinsics(OpTable &table);
void addLlvmOps(OpTable &table);
void addLlvmMemoryOps(OpTable &table);
void addMemRefOps(OpTable &table);
void addNvvmOps(OpTable &table);
void addQuantOps(OpTable &table);
void addScfOps(OpTable &table);
void addTensorOps(OpTable &table);
void addTosaOps(OpTable &table);
void addVectorOps(OpTable &table);

/// For a hint, or an op whose result is the zeros that a register starts with.
inline void decodeNothing(Decoder &, mlir::Operation *) {}

// Arithmetic.

/// The name in `Arithmetic::find` of an op that is one such operation, or empty.
llvm::StringRef arithmeticNameOf(mlir::Operation *op);
std::string arithmeticNameOf(mlir::arith::AtomicRMWKind kind);
/// The value by which the operation called `name` leaves every other unchanged.
mlir::Attribute neutralOf(llvm::StringRef name, mlir::Type element);
/// The operation called `name`, on the types of `op` and with its predicate and flags.
std::optional<Arithmetic> arithmeticOf(Decoder &d, mlir::Operation *op, llvm::StringRef name);
std::optional<Arithmetic> arithmeticOf(Decoder &d, llvm::StringRef name, mlir::Type result,
                                       mlir::TypeRange operands, unsigned outcomes = 0);
/// On scalars, vectors or tensors. Does nothing without an `operation`.
void emitArithmetic(Decoder &d, const std::optional<Arithmetic> &operation, Reg result,
                    llvm::ArrayRef<Reg> operands);
/// The operands are row-major. If the run fails, the result has no elements.
View computeTensor(Frame &f, const Arithmetic &operation, llvm::ArrayRef<View> operands);
/// A tensor of floats.
View filledWith(Machine &machine, llvm::ArrayRef<int64_t> sizes, mlir::Type element, double value);
/// Decodes `op` as the operation called `name`.
void decodeArithmetic(Decoder &d, mlir::Operation *op, llvm::StringRef name);
/// Decodes a call of a C math function, or gives false if `callee` is none.
bool decodeMathCall(Decoder &d, mlir::Operation *call, llvm::StringRef callee);
/// Writes the value of an LLVM constant or global over zeros. False if it does not fit.
bool writeLlvmConstant(mlir::Attribute value, mlir::Type type,
                       llvm::MutableArrayRef<uint8_t> bytes);
/// Sets an LLVM struct.
void emitStruct(Decoder &d, mlir::Value result, llvm::ArrayRef<Reg> members);
/// The memref whose LLVM descriptor is in memory.
View descriptorAt(Frame &f, int64_t pointer, int64_t rank, int64_t elementBytes);

// Control.

void decodeCall(Decoder &d, mlir::Operation *call, mlir::FunctionOpInterface callee);
/// Operand 0 is what `addressOfFunction` gave.
void decodeIndirectCall(Decoder &d, mlir::Operation *call);
Reg addressOfFunction(Decoder &d, mlir::FunctionOpInterface function);
void decodeUnreachable(Decoder &d, mlir::Operation *op);
/// The operands are the condition, then those of each successor.
void decodeConditionalBranch(Decoder &d, mlir::Operation *op);
void decodeBranch(Decoder &d, mlir::Operation *op);
/// Successor 0 is the default, and the others go with `cases`.
void decodeSwitch(Decoder &d, mlir::Operation *op, mlir::DenseIntElementsAttr cases);
/// Runs region 0 of `op`, or region 1 after a jump to `otherwise`.
void decodeAlternatives(Decoder &d, mlir::Operation *op, Label *otherwise);
/// The counters and bounds of an scf or affine loop, sequential or parallel.
llvm::SmallVector<Decoder::Loop> emitBounds(Decoder &d, mlir::Operation *loop);
llvm::SmallVector<Decoder::Loop> emitAffineBounds(Decoder &d, mlir::Operation *loop);
/// An `scf.for` or `affine.for`.
void decodeCountedLoop(Decoder &d, mlir::Operation *op);
/// Runs the loop's iterations side by side whenever that is safe, and else the code of `oneByOne`.
void emitAsRowsOr(Decoder &d, mlir::Operation *loop, llvm::function_ref<void()> oneByOne);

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
/// Honours the type's static offset and strides. A layout that has none is row-major.
View allocateMemRef(Machine &machine, mlir::MemRefType type, llvm::ArrayRef<int64_t> sizes,
                    Mark mark);
/// A row-major buffer that holds `value`.
View constantView(Decoder &d, mlir::Attribute value, mlir::ShapedType type);
/// Fails the run unless `sizes` are `expected`, where those are not dynamic.
bool checkShape(Machine &machine, llvm::ArrayRef<int64_t> sizes, llvm::ArrayRef<int64_t> expected);
/// Copies between views of one shape, which may overlap.
void copyView(Frame &f, const View &to, const View &from);

/// The register that a destination-style op writes.
Reg emitDestination(Decoder &d, mlir::Operation *op, mlir::OpOperand &destination);

/// One end of a DMA.
struct DmaEnd {
  mlir::Value memref;
  Regs indices;
};
/// `stride` and `run` may be null.
void emitDma(Decoder &d, const DmaEnd &to, const DmaEnd &from, mlir::Value count,
             mlir::Value stride, mlir::Value run);

// These serve a tensor op and its memref twin alike.
void decodeDim(Decoder &d, mlir::Operation *op);
void decodeRank(Decoder &d, mlir::Operation *op);
void decodeLoad(Decoder &d, mlir::Operation *op);
void decodeReshape(Decoder &d, mlir::Operation *op);
/// A tensor of undefined elements.
void decodeEmpty(Decoder &d, mlir::Value result, mlir::ValueRange dynamicSizes);

} // namespace lockstep::interp
