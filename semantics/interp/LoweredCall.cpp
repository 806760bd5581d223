// The calling conventions of upstream's lowering to the LLVM dialect.
#include "semantics/interp/Boundary.h"

#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::LLVM;

namespace lockstep::interp {

static bool isInMemory(Type type) { return isa<MemRefType, RankedTensorType>(type); }
static size_t descriptorSize(Type type) { return 3 + 2 * shapeOf(type).size(); }

/// The byte offset and the type of every scalar in `type`, in order.
static void listScalars(Type type, int64_t at, std::vector<std::pair<int64_t, Type>> &scalars) {
  int64_t count = 0;
  if (auto record = dyn_cast<LLVMStructType>(type))
    count = int64_t(record.getBody().size());
  else if (auto array = dyn_cast<LLVMArrayType>(type))
    count = int64_t(array.getNumElements());
  else if (auto vector = dyn_cast<VectorType>(type))
    count = vector.getNumElements();
  else
    scalars.emplace_back(at, type);
  for (int64_t position = 0; position < count; ++position) {
    auto [offset, member] = memberOf(type, position);
    listScalars(member, at + offset, scalars);
  }
}

namespace {

/// A scalar in a register or in memory.
struct Slot {
  Lanes lanes;
  int64_t bytes = 0;
  bool isPointer = false;

  int64_t read(Machine &machine) const {
    if (Mark mark = firstMark(lanes.marks, bytes))
      machine.failUndefined(mark, "the descriptor of a result");
    uint64_t value = 0;
    std::memcpy(&value, lanes.data, std::min<int64_t>(bytes, 8));
    return llvm::SignExtend64(value, 8 * std::min<int64_t>(bytes, 8));
  }
  void write(int64_t value) const { std::memcpy(lanes.data, &value, std::min<int64_t>(bytes, 8)); }
};

/// The scalars of some arguments or results, to be taken from first to last.
class Slots {
public:
  void append(Lanes lanes, Type type) {
    std::vector<std::pair<int64_t, Type>> scalars;
    listScalars(type, 0, scalars);
    for (auto [at, scalar] : scalars)
      all.push_back({lanes + at, bytesOf(scalar), isa<LLVMPointerType>(scalar)});
  }
  ArrayRef<Slot> take(size_t count) {
    taken += count;
    return ArrayRef(all).slice(taken - count, count);
  }
  /// Whether they hold exactly `types`, with each memref as a descriptor or as one pointer.
  bool hold(TypeRange types, bool asPointers) const {
    size_t at = 0;
    for (Type type : types) {
      size_t pointers = !isInMemory(type) ? 0 : asPointers ? 1 : 2;
      size_t count = pointers == 0   ? elementCount(shapeOf(type))
                     : pointers == 1 ? 1
                                     : descriptorSize(type);
      bool isIndex = pointers || getElementTypeOrSelf(type).isIndex();
      for (size_t i = 0; i < count; ++i, ++at)
        if (at == all.size() || all[at].isPointer != (i < pointers) ||
            (isIndex ? all[at].bytes > 8 : all[at].bytes != elementBytesOf(type)))
          return false;
    }
    return at == all.size();
  }

private:
  std::vector<Slot> all;
  size_t taken = 0;
};

} // namespace

static void writeArgument(Machine &machine, Slots &slots, Type type, const View &view,
                          bool asPointer) {
  if (!isInMemory(type)) {
    for (auto [lane, slot] : llvm::enumerate(slots.take(elementCount(view.sizes))))
      std::memcpy(slot.lanes.data, view.buffer->lanes().data + lane * view.elementBytes,
                  slot.bytes);
    return;
  }
  auto address = int64_t(machine.addressOf(view.buffer));
  if (asPointer)
    return slots.take(1)[0].write(address + view.base);
  SmallVector<int64_t, 16> fields{address, address + view.base, view.offset};
  llvm::append_range(fields, view.sizes);
  llvm::append_range(fields, view.strides);
  for (auto [slot, field] : llvm::zip(slots.take(fields.size()), fields))
    slot.write(field);
}

static View readResult(Machine &machine, Slots &slots, Type type, bool asPointer) {
  int64_t bytes = elementBytesOf(type);
  if (!isInMemory(type)) {
    View view = machine.allocate(shapeOf(type), bytes, 0);
    for (auto [lane, slot] : llvm::enumerate(slots.take(elementCount(shapeOf(type))))) {
      if (machine.failed())
        break;
      // An index may have been lowered to fewer bits.
      int64_t widened = slot.bytes < bytes ? slot.read(machine) : 0;
      view.buffer->write(
          int64_t(lane) * bytes,
          slot.bytes < bytes ? Lanes{reinterpret_cast<uint8_t *>(&widened)} : slot.lanes, bytes);
    }
    return view;
  }
  size_t rank = shapeOf(type).size();
  ArrayRef<Slot> fields = slots.take(asPointer ? 1 : descriptorSize(type));
  View view = machine.viewAt(fields[asPointer ? 0 : 1].read(machine), bytes);
  if (asPointer) {
    view.reshape(shapeOf(type));
    if (auto memref = dyn_cast<MemRefType>(type))
      std::tie(view.strides, view.offset) = memref.getStridesAndOffset();
    return view;
  }
  view.offset = fields[2].read(machine);
  for (size_t i = 0; i < rank; ++i) {
    view.sizes.push_back(fields[3 + i].read(machine));
    view.strides.push_back(fields[3 + rank + i].read(machine));
  }
  if (llvm::any_of(view.sizes, [](int64_t size) { return size < 0; }))
    machine.fail(ProblemKind::Undefined, "a result has a negative size");
  checkShape(machine, view.sizes, shapeOf(type));
  return view;
}

static bool canBePointers(TypeRange types) {
  return llvm::all_of(types, [](Type type) {
    auto memref = dyn_cast<MemRefType>(type);
    if (!memref)
      return ShapedType::isStaticShape(shapeOf(type));
    auto [strides, offset] = memref.getStridesAndOffset();
    return memref.hasStaticShape() && ShapedType::isStaticShape(strides) &&
           ShapedType::isStatic(offset);
  });
}

namespace {
/// One call, under whichever convention the function's own types fit.
class LoweredCall {
public:
  LoweredCall(Frame &f, FunctionOpInterface entry, FunctionType declared)
      : f(f), machine(f.machine), entry(entry), function(*machine.function(entry)),
        declared(declared) {}

  SmallVector<View> run(ArrayRef<View> views) {
    if (entry.getName().starts_with(wrapperPrefix))
      findWrapperSlots();
    else
      for (auto [reg, type] : llvm::zip(function.arguments, entry.getArgumentTypes()))
        arguments.append(f.lanes(reg), type);
    std::optional<bool> asPointers = conventionOf(arguments, declared.getInputs());
    if (!asPointers)
      return {};
    for (auto [type, view] : llvm::zip(declared.getInputs(), views))
      writeArgument(machine, arguments, type, view, *asPointers);
    if (!f.runToEnd(function.start.target))
      return {};

    Slots results;
    if (resultMemory && machine.checkBounds(resultMemory.get(), 0, bytesOf(resultType), false))
      results.append(resultMemory->lanes(), resultType);
    for (auto [reg, type] : llvm::zip(function.results, entry.getResultTypes()))
      results.append(f.lanes(reg), type);
    asPointers = conventionOf(results, declared.getResults());
    SmallVector<View> outputs;
    for (Type type : asPointers ? declared.getResults() : ArrayRef<Type>())
      outputs.push_back(readResult(machine, results, type, *asPointers));
    return outputs;
  }

private:
  /// Whether memrefs travel as bare pointers. Fails the run if no convention fits.
  std::optional<bool> conventionOf(const Slots &slots, TypeRange types) {
    for (bool asPointers : {false, true})
      if (!machine.failed() && slots.hold(types, asPointers) &&
          (!asPointers || canBePointers(types)))
        return asPointers;
    failToFit();
    return std::nullopt;
  }

  void failToFit() {
    machine.fail(ProblemKind::Unsupported,
                 llvm::formatv("'{0}' has the type '{1}', which is not what upstream's lowering "
                               "makes of '{2}'",
                               entry.getName(), entry.getFunctionType(), declared));
  }

  BufferRef passMemory(Reg pointer, Type type, Mark mark) {
    BufferRef memory = machine.allocate(bytesOf(type), mark);
    f.setInteger(pointer, int64_t(machine.addressOf(memory)));
    return memory;
  }

  /// A wrapper takes each descriptor by pointer, and before them one for a struct of results. The
  /// function that it wraps tells what they point to.
  void findWrapperSlots() {
    auto wrapped = machine.symbols.lookupNearestSymbolFrom<FunctionOpInterface>(
        entry, StringAttr::get(entry.getContext(), entry.getName().substr(wrapperPrefix.size())));
    bool returnsStruct =
        wrapped && wrapped.getNumResults() == 1 && isa<LLVMStructType>(wrapped.getResultTypes()[0]);
    ArrayRef<Reg> regs = function.arguments;
    ArrayRef<Type> types = entry.getArgumentTypes();
    if (!wrapped || regs.size() != declared.getNumInputs() + returnsStruct ||
        (returnsStruct && !isa<LLVMPointerType>(types[0])))
      return failToFit();
    if (returnsStruct) {
      resultType = wrapped.getResultTypes()[0];
      resultMemory = passMemory(regs.consume_front(), resultType, machine.markFor(entry));
      types.consume_front();
    }
    ArrayRef<Type> unpacked = wrapped.getArgumentTypes();
    for (auto [reg, type, original] : llvm::zip(regs, types, declared.getInputs())) {
      size_t count = isInMemory(original) ? descriptorSize(original) : 1;
      if (count > unpacked.size() || isInMemory(original) != isa<LLVMPointerType>(type))
        return failToFit();
      auto descriptor = LLVMStructType::getLiteral(entry.getContext(), unpacked.take_front(count));
      unpacked = unpacked.drop_front(count);
      if (isInMemory(original))
        arguments.append(passMemory(reg, descriptor, 0)->lanes(), descriptor);
      else
        arguments.append(f.lanes(reg), type);
    }
  }

  Frame &f;
  Machine &machine;
  FunctionOpInterface entry;
  const Function &function;
  FunctionType declared;
  Slots arguments;
  Type resultType;
  BufferRef resultMemory;
};
} // namespace

SmallVector<View> callLowered(Frame &f, FunctionOpInterface entry, FunctionType declared,
                              ArrayRef<View> arguments) {
  return LoweredCall(f, entry, declared).run(arguments);
}

} // namespace lockstep::interp
