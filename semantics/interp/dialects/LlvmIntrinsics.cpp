// The LLVM dialect's intrinsics that are more than one plain operation.
#include "semantics/interp/dialects/Vectors.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace mlir::LLVM;

namespace lockstep::interp {

void emitStruct(Decoder &d, Value result, ArrayRef<Reg> members) {
  Reg zeros = d.scratch(result.getType());
  std::vector<Decoder::Piece> pieces;
  int64_t end = 0;
  for (auto [position, member] : llvm::enumerate(members)) {
    int64_t offset = memberOf(result.getType(), int64_t(position)).first;
    pieces.push_back({zeros, 0, offset - end});
    pieces.push_back({member, 0, member.bytes});
    end = offset + member.bytes;
  }
  pieces.push_back({zeros, 0, zeros.bytes - end});
  d.emitPieces(d.reg(result), pieces);
}

/// The members' types, if `op` gives a struct of two.
static ArrayRef<Type> pairOf(Decoder &d, Operation *op) {
  auto type = dyn_cast<LLVMStructType>(op->getResult(0).getType());
  if (type && type.getBody().size() == 2)
    return type.getBody();
  d.unsupported("it must give a struct of two members");
  return {};
}

/// Decodes an op that gives the results of two operations on its operands.
static void decodePair(Decoder &d, Operation *op, StringRef first, StringRef second) {
  Regs members;
  for (auto [type, name] : llvm::zip(pairOf(d, op), std::array{first, second})) {
    if (shapeOf(type) != shapeOf(op->getOperand(0).getType()) ||
        (members.empty() && type != op->getOperand(0).getType()))
      return d.unsupported("its results do not match its operands");
    members.push_back(d.scratch(type));
    emitArithmetic(d, arithmeticOf(d, name, type, op->getOperandTypes()), members.back(),
                   d.regs(op->getOperands()));
  }
  emitStruct(d, op->getResult(0), members);
}

template <typename Op>
static void decodeConstrained(Decoder &d, Op op, StringRef name) {
  RoundingMode mode = op.getRoundingmode();
  if (mode > RoundingMode::NearestTiesToAway) // The mode of a program that has not set one.
    mode = RoundingMode::NearestTiesToEven;
  Value operand = op->getOperand(0);
  emitArithmetic(d, arithmeticOf(d, name, op.getType(), operand.getType(), unsigned(mode)),
                 d.reg(op), d.reg(operand));
}

static void decodeClassTest(Decoder &d, IsFPClass op) {
  emitArithmetic(d, arithmeticOf(d, "is.fpclass", op.getType(), op.getIn().getType(), op.getBit()),
                 d.reg(op), d.reg(op.getIn()));
}

static void decodeLaneMask(Decoder &d, GetActiveLaneMaskOp op) {
  d.emit([mask = d.reg(op), base = d.reg(op.getBase()), count = d.reg(op.getN())](Frame &f) {
    auto bits = llvm::maskTrailingOnes<uint64_t>(base.bits);
    uint64_t first = f.integer(base, "a mask") & bits;
    uint64_t end = f.integer(count, "a mask") & bits;
    for (uint64_t lane = 0; lane < mask.bytes; ++lane)
      f.data(mask)[lane] = first < end && lane < end - first;
  });
}

static void decodeUnzip(Decoder &d, Operation *op) {
  Regs halves;
  for (Type type : pairOf(d, op)) {
    if (2 * bytesOf(type) != d.reg(op->getOperand(0)).bytes || shapeOf(type).size() != 1)
      return d.unsupported("its results are not halves of its operand");
    auto first = int64_t(halves.size());
    halves.push_back(d.scratch(type));
    emitLanes(d, halves.back(), type, [&](ArrayRef<int64_t> point) {
      return LaneOf{d.reg(op->getOperand(0)), 2 * point[0] + first};
    });
  }
  emitStruct(d, op->getResult(0), halves);
}

/// The byte at which `part` starts in `whole`. Refuses the op if it does not fit.
static std::optional<int64_t> placeOf(Decoder &d, Value part, Value whole, uint64_t position) {
  int64_t offset =
      int64_t(std::min<uint64_t>(position, INT32_MAX)) * elementBytesOf(part.getType());
  if (offset + d.reg(part).bytes <= d.reg(whole).bytes)
    return offset;
  d.unsupported("its position is outside the vector");
  return std::nullopt;
}

static void decodeSubvectorExtract(Decoder &d, vector_extract op) {
  if (std::optional<int64_t> offset = placeOf(d, op, op.getSrcvec(), op.getPos()))
    d.emitPieces(d.reg(op), {{d.reg(op.getSrcvec()), *offset, d.reg(op).bytes}});
}

static void decodeSubvectorInsert(Decoder &d, vector_insert op) {
  if (std::optional<int64_t> offset = placeOf(d, op.getSrcvec(), op, op.getPos()))
    emitOverlay(d, op, op.getDstvec(), op.getSrcvec(), *offset);
}

static void addReductions(OpTable &table) {
  using Kind = vector::CombiningKind;
  static constexpr std::pair<const char *, Kind> reductions[] = {
      {"add", Kind::ADD},      {"fadd", Kind::ADD},          {"mul", Kind::MUL},
      {"fmul", Kind::MUL},     {"and", Kind::AND},           {"or", Kind::OR},
      {"xor", Kind::XOR},      {"smax", Kind::MAXSI},        {"smin", Kind::MINSI},
      {"umax", Kind::MAXUI},   {"umin", Kind::MINUI},        {"fmax", Kind::MAXNUMF},
      {"fmin", Kind::MINNUMF}, {"fmaximum", Kind::MAXIMUMF}, {"fminimum", Kind::MINIMUMF}};
  for (auto [name, kind] : reductions)
    table.add(std::string("llvm.intr.vector.reduce.") + name, [kind](Decoder &d, Operation *op) {
      decodeReduction(d, op->getResult(0), kind, op->getOperands().back(),
                      op->getNumOperands() == 2 ? op->getOperand(0) : Value());
    });
}

void addLlvmIntrinsics(OpTable &table) {
  auto add = [&](const Twine &name, OpTable::Rule rule) {
    table.add(("llvm.intr." + name).str(), std::move(rule));
  };
  for (std::string name : {"sadd", "uadd", "ssub", "usub", "smul", "umul"})
    add(name + ".with.overflow", [name](Decoder &d, Operation *op) {
      decodePair(d, op, name.substr(1) + "i", name + ".overflows");
    });
  add("sincos", [](Decoder &d, Operation *op) { decodePair(d, op, "sin", "cos"); });
  add("experimental.constrained.fpext",
      [](Decoder &d, Operation *op) { decodeArithmetic(d, op, "extf"); });
  table.add(
      +[](Decoder &d, ConstrainedFPTruncIntr op) { decodeConstrained(d, op, "truncf.rounded"); });
  table.add(+[](Decoder &d, ConstrainedSIToFP op) { decodeConstrained(d, op, "sitofp.rounded"); });
  table.add(+[](Decoder &d, ConstrainedUIToFP op) { decodeConstrained(d, op, "uitofp.rounded"); });
  for (StringRef name : {"expect", "expect.with.probability", "ssa.copy", "threadlocal.address",
                         "launder.invariant.group", "strip.invariant.group"})
    add(name, decodeBitcast);
  for (StringRef name :
       {"assume", "prefetch", "lifetime.start", "lifetime.end", "invariant.start", "invariant.end",
        "dbg.declare", "dbg.value", "dbg.label", "experimental.noalias.scope.decl"})
    add(name, decodeNothing);
  for (StringRef name : {"trap", "debugtrap", "ubsantrap"})
    add(name, [](Decoder &d, Operation *) {
      d.emit([](Frame &f) { f.machine.fail(ProblemKind::Assertion, "the program trapped"); });
    });
  add("stepvector", decodeStep);
  add("vector.interleave2", decodeInterleave);
  add("vector.deinterleave2", decodeUnzip);
  table.addAll(decodeClassTest, decodeLaneMask, decodeSubvectorExtract, decodeSubvectorInsert);
  addReductions(table);
}

} // namespace lockstep::interp
