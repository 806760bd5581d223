// The LLVM dialect's values, arithmetic and control.
#include "semantics/interp/dialects/Vectors.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace mlir::LLVM;

namespace lockstep::interp {

using Synonym = std::pair<const char *, const char *>;

/// LLVM's names, and those of `Arithmetic::find`.
static constexpr Synonym operations[] = {
    {"add", "addi"},      {"sub", "subi"},      {"mul", "muli"},       {"sdiv", "divsi"},
    {"udiv", "divui"},    {"srem", "remsi"},    {"urem", "remui"},     {"and", "andi"},
    {"or", "ori"},        {"xor", "xori"},      {"shl", "shli"},       {"lshr", "shrui"},
    {"ashr", "shrsi"},    {"fadd", "addf"},     {"fsub", "subf"},      {"fmul", "mulf"},
    {"fdiv", "divf"},     {"frem", "remf"},     {"fneg", "negf"},      {"icmp", "cmpi"},
    {"fcmp", "cmpf"},     {"select", "select"}, {"sext", "extsi"},     {"zext", "extui"},
    {"trunc", "trunci"},  {"fpext", "extf"},    {"fptrunc", "truncf"}, {"sitofp", "sitofp"},
    {"uitofp", "uitofp"}, {"fptosi", "fptosi"}, {"fptoui", "fptoui"},  {"inttoptr", "extui"}};

/// The intrinsics and C functions that `Arithmetic::find` calls something else.
static constexpr Synonym functions[] = {
    {"fabs", "absf"},      {"abs", "absi"},       {"fmuladd", "fma"},
    {"pow", "powf"},       {"powi", "fpowi"},     {"maximum", "maximumf"},
    {"maxnum", "maxnumf"}, {"fmax", "maxnumf"},   {"minimum", "minimumf"},
    {"minnum", "minnumf"}, {"fmin", "minnumf"},   {"smax", "maxsi"},
    {"smin", "minsi"},     {"umax", "maxui"},     {"umin", "minui"},
    {"fmod", "remf"},      {"rint", "roundeven"}, {"nearbyint", "roundeven"},
    {"llround", "lround"}, {"llrint", "lrint"}};

/// Those that it calls the same.
static constexpr const char *namesakes[] = {
    "exp",      "exp2",       "expm1", "log",   "log2",      "log10",    "log1p",    "sin",
    "cos",      "tan",        "asin",  "acos",  "atan",      "atan2",    "sinh",     "cosh",
    "tanh",     "asinh",      "acosh", "atanh", "erf",       "erfc",     "cbrt",     "sqrt",
    "fma",      "floor",      "ceil",  "trunc", "roundeven", "round",    "ctlz",     "cttz",
    "ctpop",    "copysign",   "exp10", "ldexp", "lround",    "lrint",    "fshl",     "fshr",
    "bswap",    "bitreverse", "scmp",  "ucmp",  "sadd.sat",  "uadd.sat", "ssub.sat", "usub.sat",
    "sshl.sat", "ushl.sat"};

bool decodeMathCall(Decoder &d, Operation *call, StringRef callee) {
  if (call->getNumResults() != 1 || !isa<FloatType>(call->getResult(0).getType()))
    return false;
  Type type = call->getResult(0).getType();
  if (!llvm::all_of(call->getOperandTypes(), [&](Type each) { return each == type; }) ||
      !(type.isF32() ? callee.consume_back("f") : type.isF64()))
    return false;
  const auto *synonym = llvm::find_if(functions, [&](Synonym s) { return callee == s.first; });
  if (synonym == std::end(functions) && !llvm::is_contained(namesakes, callee))
    return false;
  decodeArithmetic(d, call, synonym == std::end(functions) ? callee : synonym->second);
  return true;
}

/// The type inside all of an array's dimensions.
static Type leafOf(Type type) {
  while (auto array = dyn_cast<LLVMArrayType>(type))
    type = array.getElementType();
  return type;
}

bool writeLlvmConstant(Attribute value, Type type, MutableArrayRef<uint8_t> bytes) {
  // An integer attribute need not have its value's type.
  if (auto integer = dyn_cast<IntegerAttr>(value); integer && isa<IntegerType>(type))
    value = IntegerAttr::get(type, integer.getValue().sextOrTrunc(type.getIntOrFloatBitWidth()));
  if (auto real = dyn_cast<FloatAttr>(value);
      real && isa<FloatType>(type) && real.getType() != type)
    value = FloatAttr::get(type, real.getValueAsDouble());
  if (auto members = dyn_cast<ArrayAttr>(value)) {
    for (auto [position, member] : llvm::enumerate(members)) {
      auto [offset, memberType] = memberOf(type, int64_t(position));
      if (offset + bytesOf(memberType) > int64_t(bytes.size()) ||
          !writeLlvmConstant(member, memberType, bytes.slice(offset, bytesOf(memberType))))
        return false;
    }
    return true;
  }
  Layout leaf = layoutOf(leafOf(type)).value_or(Layout{});
  if (!isa<LLVMArrayType>(type) || leaf.bytes == leaf.stride())
    return isa<ZeroAttr>(value) || writeConstant(value, bytes);
  int64_t count = int64_t(bytes.size()) / leaf.stride();
  std::vector<uint8_t> tight(count * leaf.bytes);
  if (!writeConstant(value, tight))
    return false;
  for (int64_t i = 0; i < count; ++i)
    std::memcpy(&bytes[i * leaf.stride()], &tight[i * leaf.bytes], leaf.bytes);
  return true;
}

static void decodeConstant(Decoder &d, ConstantOp op) {
  if (!writeLlvmConstant(op.getValue(), op.getType(), d.initialBytes(d.reg(op))))
    d.unsupported("its value does not fit its type");
}

static void decodeUndefined(Decoder &d, Operation *op) {
  d.bind(op->getResult(0), d.undefined(op->getResult(0).getType()));
}

static int64_t offsetOf(Type type, ArrayRef<int64_t> position) {
  int64_t sum = 0;
  for (int64_t index : position) {
    auto [offset, member] = memberOf(type, index);
    sum += offset;
    type = member;
  }
  return sum;
}

static void decodeExtractValue(Decoder &d, ExtractValueOp op) {
  d.emit([result = d.reg(op), from = d.reg(op.getContainer()),
          at = offsetOf(op.getContainer().getType(), op.getPosition())](Frame &f) {
    f.set(result, f.lanes(from) + at);
  });
}

static void decodeInsertValue(Decoder &d, InsertValueOp op) {
  emitOverlay(d, op, op.getContainer(), op.getValue(), offsetOf(op.getType(), op.getPosition()));
}

static void decodeExtractElement(Decoder &d, ExtractElementOp op) {
  decodeExtract(d, op, op.getVector(), OpFoldResult(op.getPosition()));
}

/// The lane that `op` sets, if it is an insertion at a known place.
static std::optional<int64_t> insertedLane(Operation *op) {
  auto insert = dyn_cast_if_present<InsertElementOp>(op);
  std::optional<int64_t> lane = insert ? getConstantIntValue(insert.getPosition()) : std::nullopt;
  return lane && *lane >= 0 && *lane < shapeOf(insert.getType())[0] ? lane : std::nullopt;
}

/// Splats and gathers are chains of insertions into poison. Only the chain's end is ever built.
static bool isLinkOfChain(Operation *op) {
  if (!insertedLane(op) || !op->hasOneUse())
    return false;
  Operation *user = *op->user_begin();
  return user->getBlock() == op->getBlock() && (insertedLane(user) || isa<ShuffleVectorOp>(user));
}

static Decoder::Piece laneOf(Decoder &d, Value vector, int64_t lane) {
  int64_t bytes = elementBytesOf(vector.getType());
  for (Operation *op = vector.getDefiningOp(); isLinkOfChain(op); op = vector.getDefiningOp()) {
    if (insertedLane(op) == lane)
      return {d.reg(cast<InsertElementOp>(op).getValue()), 0, bytes};
    vector = cast<InsertElementOp>(op).getVector();
  }
  return {d.reg(vector), lane * bytes, bytes};
}

static void decodeInsertElement(Decoder &d, InsertElementOp op) {
  if (isLinkOfChain(op))
    return;
  if (!isLinkOfChain(op.getVector().getDefiningOp()))
    return decodeInsert(d, op, op.getValue(), op.getVector(), OpFoldResult(op.getPosition()));
  std::vector<Decoder::Piece> pieces;
  for (int64_t lane : llvm::seq(shapeOf(op.getType())[0]))
    pieces.push_back(lane == insertedLane(op)
                         ? Decoder::Piece{d.reg(op.getValue()), 0, elementBytesOf(op.getType())}
                         : laneOf(d, op.getVector(), lane));
  d.emitPieces(d.reg(op), pieces);
}

static void decodeShuffleVector(Decoder &d, ShuffleVectorOp op) {
  int64_t lanes = shapeOf(op.getV1().getType())[0];
  Reg poison = llvm::any_of(op.getMask(), [](int32_t position) { return position < 0; })
                   ? d.undefined(op.getType())
                   : Reg();
  std::vector<Decoder::Piece> pieces;
  for (int64_t position : op.getMask())
    pieces.push_back(position < 0 ? Decoder::Piece{poison, 0, elementBytesOf(op.getType())}
                                  : laneOf(d, op->getOperand(position / lanes), position % lanes));
  d.emitPieces(d.reg(op), pieces);
}

/// A narrow integer can hold an offset from null, which is how sizes are computed, but no address.
static void decodePointerToInteger(Decoder &d, PtrToIntOp op) {
  if (d.reg(op).bits < 64)
    d.emit([from = d.reg(op.getArg())](Frame &f) {
      for (int64_t lane = 0; !f.isMarked(from) && lane < from.bytes / 8; ++lane)
        if (addressLane(f, from, lane) >> Machine::offsetBits)
          f.machine.fail(ProblemKind::Unsupported,
                         "the interpreter's addresses have 64 bits, and this keeps fewer");
    });
  decodeArithmetic(d, op, "extui");
}

static void decodeSwitchOp(Decoder &d, SwitchOp op) { decodeSwitch(d, op, op.getCaseValuesAttr()); }

// While a program is half lowered, casts join each builtin type to its LLVM form.

static SmallVector<int64_t, 16> descriptorOf(Machine &machine, const View &view) {
  auto address = int64_t(machine.addressOf(view.buffer));
  SmallVector<int64_t, 16> fields{address, address + view.base, view.offset};
  llvm::append_range(fields, view.sizes);
  llvm::append_range(fields, view.strides);
  return fields;
}

static void emitDescriptor(Decoder &d, Reg result, Reg memref, bool isRanked) {
  d.emit([result, memref, isRanked](Frame &f) {
    SmallVector<int64_t, 16> fields = descriptorOf(f.machine, f.view(memref));
    if (!isRanked) { // A rank, and a pointer to the descriptor.
      BufferRef memory = f.machine.allocate(int64_t(fields.size_in_bytes()), 0);
      memory->write(0, {reinterpret_cast<uint8_t *>(fields.data())}, memory->size());
      fields = {int64_t(f.view(memref).sizes.size()), int64_t(f.machine.addressOf(memory))};
    }
    f.set(result, {reinterpret_cast<uint8_t *>(fields.data())});
  });
}

static void emitMemRef(Decoder &d, Reg result, MemRefType type, Reg descriptor) {
  d.emit([result, descriptor, rank = type.getRank(), bytes = elementBytesOf(type)](Frame &f) {
    View &view = f.view(result) = f.machine.viewAt(addressLane(f, descriptor, 1), bytes);
    view.offset = addressLane(f, descriptor, 2);
    for (int64_t i = 0; i < rank; ++i) {
      view.sizes.push_back(addressLane(f, descriptor, 3 + i));
      view.strides.push_back(addressLane(f, descriptor, 3 + rank + i));
    }
  });
}

/// Between a vector of several dimensions and arrays of its rows, which may have gaps.
static bool emitRows(Decoder &d, Reg result, Reg source, Type array, bool toArray) {
  Layout row = layoutOf(leafOf(array)).value_or(Layout{1});
  int64_t count = bytesOf(array) / std::max<int64_t>(row.stride(), 1);
  if (count * row.bytes != (toArray ? source : result).bytes)
    return false;
  std::vector<Decoder::Piece> pieces;
  for (int64_t i = 0; i < count; ++i) {
    pieces.push_back({source, i * (toArray ? row.bytes : row.stride()), row.bytes});
    if (toArray)
      pieces.push_back({source, 0, row.stride() - row.bytes});
  }
  d.emitPieces(result, pieces);
  return true;
}

static void decodeConversionCast(Decoder &d, UnrealizedConversionCastOp op) {
  if (op.getNumOperands() != 1 || op.getNumResults() != 1)
    return d.unsupported("it must take one value and give one");
  Type to = op.getType(0);
  Type from = op.getOperand(0).getType();
  Reg result = d.reg(op.getResult(0));
  Reg source = d.reg(op.getOperand(0));
  auto describes = [](Type descriptor, Type type) {
    auto memref = dyn_cast<BaseMemRefType>(type);
    return isa<LLVMStructType>(descriptor) && memref &&
           bytesOf(descriptor) ==
               8 * (memref.hasRank() ? 3 + 2 * int64_t(memref.getShape().size()) : 2);
  };
  if (describes(to, from))
    return emitDescriptor(d, result, source, isa<MemRefType>(from));
  if (describes(from, to) && isa<MemRefType>(to))
    return emitMemRef(d, result, cast<MemRefType>(to), source);
  if (describes(from, to))
    return d.emit([result, source, bytes = elementBytesOf(to)](Frame &f) {
      f.view(result) = descriptorAt(f, addressLane(f, source, 1), addressLane(f, source, 0), bytes);
    });
  if (to == from ||
      (!result.isView && !source.isView && result.bytes == source.bytes &&
       (result.bits == source.bits || isa<LLVMArrayType>(to) || isa<LLVMArrayType>(from))))
    return d.emitMove(result, source);
  if (isa<VectorType>(from) && isa<LLVMArrayType>(to) && emitRows(d, result, source, to, true))
    return;
  if (isa<LLVMArrayType>(from) && isa<VectorType>(to) && emitRows(d, result, source, from, false))
    return;
  if (to.isIntOrIndex() && from.isIntOrIndex() && (to.isIndex() || from.isIndex()))
    return decodeArithmetic(d, op, "index_cast");
  d.unsupported("its types are not two forms of one value");
}

void addLlvmOps(OpTable &table) {
  auto addAs = [&](const Twine &op, StringRef name) {
    table.add(op.str(), [name](Decoder &d, Operation *op) { decodeArithmetic(d, op, name); });
  };
  for (auto [op, name] : operations)
    addAs(Twine("llvm.") + op, name);
  for (auto [op, name] : functions)
    addAs(Twine("llvm.intr.") + op, name);
  for (const char *name : namesakes)
    addAs(Twine("llvm.intr.") + name, name);
  for (StringRef name : {"llvm.bitcast", "llvm.addrspacecast", "llvm.freeze"})
    table.add(name, decodeBitcast);
  for (StringRef name : {"llvm.mlir.undef", "llvm.mlir.poison"})
    table.add(name, decodeUndefined);
  table.add("llvm.mlir.zero", decodeNothing);
  table.add("llvm.unreachable", decodeUnreachable);
  table.add("llvm.br", decodeBranch);
  table.add("llvm.cond_br", decodeConditionalBranch);
  table.addAll(decodeConstant, decodeExtractValue, decodeInsertValue, decodeExtractElement,
               decodeInsertElement, decodeShuffleVector, decodePointerToInteger, decodeSwitchOp,
               decodeConversionCast);
  addLlvmMemoryOps(table);
}

} // namespace lockstep::interp
