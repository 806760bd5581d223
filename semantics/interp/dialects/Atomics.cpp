// Atomic updates of memrefs and through pointers. Each gives the value that was there before.
#include "semantics/interp/dialects/Dialects.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace lockstep::interp {

/// Loads or stores `value` at `memory`, which is a memref with `indices` or a pointer.
static void emitAtomicAccess(Decoder &d, Reg value, Value memory, ValueRange indices, bool stores) {
  d.emit([value, from = d.reg(memory), indices = d.regs(indices), stores](Frame &f) {
    llvm::SaveAndRestore scope(f.machine.isAtomic, true);
    View view = from.isView ? f.view(from) : f.machine.viewAt(f.integer(from), value.bytes);
    auto index = [&](size_t i) { return f.integer(indices[i]); };
    if (stores)
      f.store(value, view, index);
    else
      f.load(value, view, index);
  });
}

/// `name` is an operation, or `assign`.
static void decodeUpdate(Decoder &d, Value old, StringRef name, Value operand, Value memory,
                         ValueRange indices) {
  emitAtomicAccess(d, d.reg(old), memory, indices, false);
  Reg updated = d.reg(operand);
  if (name != "assign") {
    Type type = old.getType();
    updated = d.scratch(type);
    emitArithmetic(d, arithmeticOf(d, name, type, {type, type}), updated, d.regs({old, operand}));
  }
  emitAtomicAccess(d, updated, memory, indices, true);
}

std::string arithmeticNameOf(arith::AtomicRMWKind kind) {
  StringRef name = stringifyEnum(kind);
  return (name + (name.ends_with("s") || name.ends_with("u") ? "i" : "")).str();
}

static void decodeMemRefUpdate(Decoder &d, memref::AtomicRMWOp op) {
  decodeUpdate(d, op, arithmeticNameOf(op.getKind()), op.getValue(), op.getMemref(),
               op.getIndices());
}

static void decodeGenericUpdate(Decoder &d, memref::GenericAtomicRMWOp op) {
  emitAtomicAccess(d, d.reg(op), op.getMemref(), op.getIndices(), false);
  d.bind(op.getCurrentValue(), d.reg(op));
  Operation *yield = d.decodeBody(op.getRegion().front());
  emitAtomicAccess(d, d.reg(yield->getOperand(0)), op.getMemref(), op.getIndices(), true);
}

static void decodePointerUpdate(Decoder &d, LLVM::AtomicRMWOp op) {
  StringRef kind = stringifyEnum(op.getBinOp());
  // clang-format off
  StringRef name = llvm::StringSwitch<StringRef>(kind)
      .Case("xchg", "assign").Case("add", "addi").Case("sub", "subi")
      .Case("_and", "andi").Case("_or", "ori").Case("_xor", "xori")
      .Case("max", "maxsi").Case("min", "minsi").Case("umax", "maxui").Case("umin", "minui")
      .Case("fadd", "addf").Case("fsub", "subf").Case("fmax", "maxnumf").Case("fmin", "minnumf")
      .Case("fmaximum", "maximumf").Case("fminimum", "minimumf").Case("usub_sat", "usub.sat")
      .Default(kind);
  // clang-format on
  decodeUpdate(d, op, name, op.getVal(), op.getPtr(), {});
}

static void decodeCompareAndExchange(Decoder &d, LLVM::AtomicCmpXchgOp op) {
  Type type = op.getVal().getType();
  Type truth = IntegerType::get(op.getContext(), 1);
  Reg old = d.scratch(type);
  Reg isEqual = d.scratch(truth);
  Label *end = d.label();
  emitAtomicAccess(d, old, op.getPtr(), {}, false);
  emitArithmetic(d, arithmeticOf(d, "cmpi", truth, {type, type}, Equal), isEqual,
                 {old, d.reg(op.getCmp())});
  d.emitJumpIf(end, [isEqual](Frame &f) { return !f.condition(isEqual); });
  emitAtomicAccess(d, d.reg(op.getVal()), op.getPtr(), {}, true);
  d.place(end);
  emitStruct(d, op, {old, isEqual});
}

void addAtomicOps(OpTable &table) {
  table.add("llvm.fence", decodeNothing);
  table.addAll(decodeMemRefUpdate, decodeGenericUpdate, decodePointerUpdate,
               decodeCompareAndExchange);
}

} // namespace lockstep::interp
