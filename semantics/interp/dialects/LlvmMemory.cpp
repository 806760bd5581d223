// The LLVM dialect's pointers, and the C functions that lowered programs call.
#include "semantics/interp/dialects/Vectors.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace mlir::LLVM;

namespace lockstep::interp {

static std::pair<Buffer *, int64_t> follow(Frame &f, int64_t pointer) {
  return {f.machine.bufferAt(pointer), Machine::offsetOf(pointer)};
}

static void decodeAlloca(Decoder &d, AllocaOp op) {
  std::optional<Layout> layout = layoutOf(op.getElemType());
  if (!layout)
    return d.unsupported("its element type has no size");
  d.emit([result = d.reg(op), count = d.reg(op.getArraySize()), stride = layout->stride(),
          mark = d.mark()](Frame &f) {
    f.stack.push_back(f.machine.allocate(elementCount({f.integer(count, "a size"), stride}), mark));
    f.setInteger(result, int64_t(f.machine.addressOf(f.stack.back())));
  });
}

static void decodeStackSave(Decoder &d, StackSaveOp op) {
  d.emit([result = d.reg(op)](Frame &f) { f.setInteger(result, int64_t(f.stack.size())); });
}

static void decodeStackRestore(Decoder &d, StackRestoreOp op) {
  d.emit([saved = d.reg(op.getPtr())](Frame &f) {
    for (uint64_t height = f.integer(saved); f.stack.size() > height; f.stack.pop_back())
      f.machine.release(*f.stack.back(), "was on a part of the stack that has been popped");
  });
}

static void decodeAddressOf(Decoder &d, AddressOfOp op) {
  if (LLVMFuncOp function = op.getFunction(d.machine.symbols))
    return d.bind(op, addressOfFunction(d, function));
  GlobalOp global = op.getGlobal(d.machine.symbols);
  if (!global || !layoutOf(global.getType()))
    return d.unsupported("'" + op.getGlobalName() + "' is not a global of a type with a size");
  BufferRef &buffer = d.machine.globals[global].buffer;
  constexpr unsigned sharedSpace = 3;
  if (global.getAddrSpace() == sharedSpace && d.isInGpuKernel) {
    if (!buffer)
      buffer = d.machine.allocate(bytesOf(global.getType()), 0);
    d.function.sharedMemory.emplace_back(buffer, d.machine.markFor(global));
  }
  if (!buffer && global.getConstant())
    buffer = d.machine.borrow(global.getValueOrNull(), bytesOf(global.getType()));
  if (!buffer) {
    Attribute value = global.getValueOrNull();
    Block *block = global.getInitializerBlock();
    Operation *initial = block ? block->getTerminator()->getOperand(0).getDefiningOp() : nullptr;
    if (auto constant = dyn_cast_if_present<ConstantOp>(initial))
      value = constant.getValue();
    bool isUndefined = isa_and_present<UndefOp, PoisonOp>(initial);
    buffer =
        d.machine.allocate(bytesOf(global.getType()), isUndefined ? d.machine.markFor(global) : 0);
    buffer->isConstant = global.getConstant();
    if (d.machine.failed())
      return;
    MutableArrayRef<uint8_t> bytes(buffer->lanes().data, buffer->size());
    if (!isUndefined && !isa_and_present<ZeroOp>(initial) &&
        !(value && writeLlvmConstant(value, global.getType(), bytes)))
      return d.unsupported("'" + op.getGlobalName() + "' has no constant initial value");
  }
  d.bind(op, d.constant(int64_t(d.machine.addressOf(buffer))));
}

static void decodeElementPointer(Decoder &d, GEPOp op) {
  std::optional<Layout> layout = layoutOf(op.getElemType());
  if (!layout)
    return d.unsupported("its element type has no size");
  struct Term {
    Reg reg;
    uint64_t factor;
    bool isVector;
  };
  auto termOf = [&](Value value, int64_t factor) {
    return Term{d.reg(value), uint64_t(factor), isa<VectorType>(value.getType())};
  };
  SmallVector<Term, 2> terms{termOf(op.getBase(), 1)};
  uint64_t fixed = 0;
  Type type;
  for (auto index : op.getIndices()) {
    auto known = dyn_cast<IntegerAttr>(index);
    auto [offset, member] =
        type ? memberOf(type, known ? known.getInt() : 1)
             : std::pair(layout->stride() * (known ? known.getInt() : 1), op.getElemType());
    if (known)
      fixed += offset;
    else
      terms.push_back(termOf(cast<Value>(index), offset));
    type = member;
  }
  if (isa<VectorType>(op.getType()))
    return d.emit([result = d.reg(op), terms, fixed](Frame &f) {
      for (int64_t lane = 0; lane * 8 < result.bytes; ++lane) {
        uint64_t sum = fixed;
        Mark mark = 0;
        for (const Term &term : terms) {
          auto bytes = int64_t(term.isVector ? term.reg.bytes * 8 / result.bytes : term.reg.bytes);
          Lanes index = f.lanes(term.reg) + (term.isVector ? lane * bytes : 0);
          uint64_t value = 0;
          copyBytes(&value, index.data, std::min<int64_t>(bytes, 8));
          sum += llvm::SignExtend64(value, term.reg.bits) * term.factor;
          mark = mark ? mark : firstMark(index.marks, bytes);
        }
        std::memcpy(f.data(result) + lane * 8, &sum, 8);
        std::memset(f.marks(result) + lane * 8, mark, 8);
      }
      f.settle(result);
    });
  d.emit([result = d.reg(op), terms, fixed](Frame &f) {
    uint64_t sum = fixed;
    for (const Term &term : terms) {
      if (Mark mark = f.isMarked(term.reg))
        return f.setUndefined(result, mark);
      sum += f.peek(term.reg) * term.factor;
    }
    f.setInteger(result, int64_t(sum));
  });
}

static void decodeLoadOp(Decoder &d, LoadOp op) {
  d.emit([result = d.reg(op), pointer = d.reg(op.getAddr())](Frame &f) {
    auto [buffer, at] = follow(f, f.integer(pointer));
    if (f.machine.checkAccess(buffer, at, result.bytes, false))
      f.set(result, buffer->lanes() + at);
  });
}

static void decodeStoreOp(Decoder &d, StoreOp op) {
  d.emit([value = d.reg(op.getValue()), pointer = d.reg(op.getAddr())](Frame &f) {
    auto [buffer, at] = follow(f, f.integer(pointer));
    if (f.machine.checkAccess(buffer, at, value.bytes, true))
      buffer->write(at, f.lanes(value), value.bytes);
  });
}

/// A load takes the address, the mask and perhaps the other lanes. A store takes the value first.
static void decodeMasked(Decoder &d, Operation *op) {
  bool stores = op->getNumResults() == 0;
  Value vector = stores ? op->getOperand(0) : op->getResult(0);
  Value address = op->getOperand(stores);
  LaneAccess access{d.reg(vector), d.reg(op->getOperand(stores + 1)),
                    elementBytesOf(vector.getType()), stores};
  if (!stores)
    d.emitMove(access.vector,
               op->getNumOperands() > 2 ? d.reg(op->getOperand(2)) : d.undefined(vector.getType()));
  d.emit([access, pointer = d.reg(address), isIndexed = isa<VectorType>(address.getType()),
          isPacked = isa<masked_expandload, masked_compressstore>(op)](Frame &f) {
    int64_t taken = 0;
    access.run(f, [&](int64_t lane) {
      return follow(f, isIndexed
                           ? addressLane(f, pointer, lane)
                           : f.integer(pointer) + (isPacked ? taken++ : lane) * access.laneBytes);
    });
  });
}

/// `memcpy`, `memmove` or `memset`. The C functions also give back the destination.
static void decodeBlockWrite(Decoder &d, Operation *op) {
  Reg size = op->getNumOperands() > 2 ? d.reg(op->getOperand(2))
                                      : d.constant(op->getAttrOfType<IntegerAttr>("len").getInt());
  d.emit([from = d.regs(op->getOperands()), size,
          copies = isa<LLVMPointerType>(op->getOperand(1).getType())](Frame &f) {
    int64_t bytes = f.integer(size, "a size");
    if (bytes < 0)
      return f.machine.fail(ProblemKind::Undefined, "the size is negative");
    if (bytes == 0)
      return;
    auto [to, at] = follow(f, f.integer(from[0]));
    if (!f.machine.checkAccess(to, at, bytes, true) || !f.machine.spend(bytes / 64))
      return;
    if (!copies)
      return to->write(at, 1, {f.lanes(from[1]), int64_t(0)}, bytes, 1);
    auto [source, start] = follow(f, f.integer(from[1]));
    if (f.machine.checkAccess(source, start, bytes, false))
      to->write(at, source->lanes() + start, bytes);
  });
  if (op->getNumResults())
    d.emitMove(d.reg(op->getResult(0)), d.reg(op->getOperand(0)));
}

static void decodeMalloc(Decoder &d, Operation *call) {
  d.emit([result = d.reg(call->getResult(0)), size = d.reg(call->getOperands().back()),
          mark = d.mark()](Frame &f) {
    BufferRef buffer = f.machine.allocate(f.integer(size, "a size"), mark);
    buffer->isFreeable = true;
    f.setInteger(result, int64_t(f.machine.addressOf(buffer)));
  });
}

static void decodeFree(Decoder &d, Operation *call) {
  d.emit([pointer = d.reg(call->getOperand(0))](Frame &f) {
    auto [buffer, at] = follow(f, f.integer(pointer));
    if (buffer && at == 0)
      f.machine.free(*BufferRef(buffer));
    else if (f.peek(pointer))
      f.machine.fail(ProblemKind::Undefined, "this frees what is not a live allocation");
  });
}

/// Field `number` of a struct of pointers and 64-bit integers. Zero if the run has failed.
static int64_t fieldAt(Frame &f, int64_t pointer, int64_t number) {
  auto [buffer, at] = follow(f, pointer + 8 * number);
  int64_t value = 0;
  if (f.machine.failed() || !f.machine.checkAccess(buffer, at, 8, false))
    return 0;
  Lanes field = buffer->lanes() + at;
  if (Mark mark = firstMark(field.marks, 8))
    f.machine.failUndefined(mark, "an address");
  std::memcpy(&value, field.data, 8);
  return value;
}

View descriptorAt(Frame &f, int64_t pointer, int64_t rank, int64_t elementBytes) {
  View view = f.machine.viewAt(fieldAt(f, pointer, 1), elementBytes);
  view.offset = fieldAt(f, pointer, 2);
  for (int64_t i = 0; i < rank && !f.machine.failed(); ++i) {
    view.sizes.push_back(fieldAt(f, pointer, 3 + i));
    view.strides.push_back(fieldAt(f, pointer, 3 + rank + i));
  }
  return view;
}

/// `pointer` leads to a rank, and a pointer to a memref's descriptor.
static View unrankedMemRefAt(Frame &f, int64_t pointer, int64_t elementBytes) {
  return descriptorAt(f, fieldAt(f, pointer, 1), fieldAt(f, pointer, 0), elementBytes);
}

/// A lowered `cf.assert` prints its message and aborts.
static void decodePuts(Decoder &d, Operation *call) {
  d.emit([pointer = d.reg(call->getOperand(0))](Frame &f) {
    auto [buffer, at] = follow(f, f.integer(pointer));
    if (!f.machine.checkBounds(buffer, at, 0, false))
      return;
    StringRef text(reinterpret_cast<char *>(buffer->lanes().data) + at, buffer->size() - at);
    f.machine.lastPrinted = text.take_until([](char c) { return c == 0; });
  });
}

static void decodeAbort(Decoder &d) {
  d.emit([](Frame &f) {
    const std::string &message = f.machine.lastPrinted;
    f.machine.fail(ProblemKind::Assertion,
                   (message.empty() ? "assertion failed" : "assertion failed: ") + message);
  });
}

/// The function of MLIR's runtime that a `memref.copy` with strides becomes.
static void decodeStridedCopy(Decoder &d, Operation *call) {
  d.emit([from = d.regs(call->getOperands())](Frame &f) {
    int64_t bytes = f.integer(from[0], "a size");
    if (bytes <= 0 || bytes > INT32_MAX)
      return f.machine.fail(ProblemKind::Undefined, "no element has " + Twine(bytes) + " bytes");
    View source = unrankedMemRefAt(f, f.integer(from[1]), bytes);
    View target = unrankedMemRefAt(f, f.integer(from[2]), bytes);
    if (!f.machine.failed())
      copyView(f, target, source);
  });
}

static void decodeCallOp(Decoder &d, CallOp op) {
  if (!op.getCallee())
    return decodeIndirectCall(d, op);
  auto callee =
      d.machine.symbols.lookupNearestSymbolFrom<FunctionOpInterface>(op, op.getCalleeAttr());
  auto is = [&](StringRef name, unsigned operands, unsigned results) {
    StringRef called = callee && callee.isExternal() ? callee.getName() : "";
    called.consume_front("_mlir_memref_to_llvm_");
    return called == name && op->getNumOperands() == operands && op->getNumResults() == results;
  };
  if (is("malloc", 1, 1) || is("alloc", 1, 1) || is("aligned_alloc", 2, 1))
    decodeMalloc(d, op);
  else if (is("free", 1, 0))
    decodeFree(d, op);
  else if (is("memcpy", 3, 1) || is("memmove", 3, 1) || is("memset", 3, 1))
    decodeBlockWrite(d, op);
  else if (is("memrefCopy", 3, 0))
    decodeStridedCopy(d, op);
  else if (is("abort", 0, 0))
    decodeAbort(d);
  else if (is("__assertfail", 5, 0)) {
    decodePuts(d, op);
    decodeAbort(d);
  } else if (is("puts", 1, 0) || is("puts", 1, 1))
    decodePuts(d, op);
  else
    decodeCall(d, op, callee);
}

void addLlvmMemoryOps(OpTable &table) {
  for (StringRef name : {"load", "store", "gather", "scatter", "expandload", "compressstore"})
    table.add(("llvm.intr.masked." + name).str(), decodeMasked);
  for (StringRef name : {"memcpy", "memcpy.inline", "memmove", "memset", "memset.inline"})
    table.add(("llvm.intr." + name).str(), decodeBlockWrite);
  table.addAll(decodeAlloca, decodeStackSave, decodeStackRestore, decodeAddressOf,
               decodeElementPointer, decodeLoadOp, decodeStoreOp, decodeCallOp);
}

} // namespace lockstep::interp
