// The nvvm dialect, as the PTX manual defines its instructions.
#include "semantics/interp/dialects/Dialects.h"
#include "semantics/interp/gpu/ThreadOps.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;

namespace lockstep::interp {

static void decodeShfl(Decoder &d, NVVM::ShflOp op) {
  auto source = [offset = d.reg(op.getOffset()), bounds = d.reg(op.getMaskAndClamp()),
                 kind = op.getKind()](Frame &f, int lane) {
    int by = static_cast<int>(f.integer(offset, "a shuffle's offset") & 31);
    int packed = static_cast<int>(f.integer(bounds, "a shuffle's width"));
    int segment = packed >> 8 & 31;
    int limit = (lane & segment) | (packed & 31 & ~segment);
    if (kind == NVVM::ShflKind::up)
      return lane - by >= limit ? lane - by : -1;
    int other = kind == NVVM::ShflKind::down   ? lane + by
                : kind == NVVM::ShflKind::bfly ? lane ^ by
                                               : (lane & segment) | (by & ~segment);
    return other <= limit ? other : -1;
  };
  bool givesBoth = op.getReturnValueAndIsValid().value_or(false);
  Reg value = d.reg(op.getVal());
  Reg result = givesBoth ? d.scratchLike(value) : d.reg(op);
  Reg isValid = givesBoth ? d.scratch(IntegerType::get(op.getContext(), 1)) : Reg();
  auto mask = [lanes = d.reg(op.getThreadMask())](Frame &f) {
    return static_cast<uint32_t>(f.integer(lanes, "a mask"));
  };
  emitShuffle(d, {value, result, isValid, mask, source});
  if (givesBoth)
    emitStruct(d, op, {result, isValid});
}

static void decodeLdMatrix(Decoder &d, NVVM::LdMatrixOp op) {
  if (op.getEltType() != NVVM::LdStMatrixEltType::B16)
    return d.unsupported("it takes 8x8 tiles of b16");
  emitLoadMatrix(d, d.reg(op), static_cast<int>(op.getNum()),
                 op.getLayout() == NVVM::MMALayout::col, [row = d.reg(op.getPtr())](Frame &f) {
                   uint64_t pointer = f.integer(row);
                   return std::pair(f.machine.bufferAt(pointer), Machine::offsetOf(pointer));
                 });
}

static std::optional<MatrixProduct::Element> elementOf(std::optional<NVVM::MMATypes> type) {
  using enum NVVM::MMATypes;
  constexpr std::array known{f16, bf16, s8, u8};
  const auto *found = llvm::find(known, type.value_or(f16));
  if (found == known.end())
    return std::nullopt;
  return static_cast<MatrixProduct::Element>(found - known.begin());
}

static void decodeMma(Decoder &d, NVVM::MmaOp op) {
  auto left = elementOf(op.getMultiplicandAPtxType());
  auto right = elementOf(op.getMultiplicandBPtxType());
  NVVM::MMAShapeAttr shape = op.getShape();
  if (!left || !right || shape.getM() != 16 || shape.getN() != 8 ||
      shape.getK() != (*left >= MatrixProduct::S8 ? 32 : 16) || op.getOperandC().size() != 4 ||
      bytesOf(op.getType()) != 16)
    return d.unsupported("it takes 16x8x16 of f16 or bf16 into f32, and 16x8x32 of bytes into i32");
  auto joined = [&](ValueRange words) {
    Reg all = d.scratch(VectorType::get(std::ssize(words), IntegerType::get(op.getContext(), 32)));
    d.emitPieces(all, llvm::map_to_vector(
                          words, [&](Value word) { return Decoder::Piece{d.reg(word), 0, 4}; }));
    return all;
  };
  emitMatrixProduct(d, {joined(op.getOperandA()), joined(op.getOperandB()),
                        joined(op.getOperandC()), d.reg(op), *left, *right,
                        op.getIntOverflowBehavior() == NVVM::MMAIntOverflow::satfinite});
}

void addNvvmOps(OpTable &table) {
  auto addRegister = [&](const Twine &name, Coordinate kind, unsigned axis) {
    table.add(("nvvm.read.ptx.sreg." + name).str(),
              [=](Decoder &d, Operation *op) { emitCoordinate(d, op->getResult(0), kind, axis); });
  };
  for (auto [name, kind] : {std::pair("tid.", Coordinate::Thread),
                            {"ctaid.", Coordinate::Block},
                            {"ntid.", Coordinate::Threads},
                            {"nctaid.", Coordinate::Blocks}})
    for (unsigned axis : llvm::seq(3U))
      addRegister(name + Twine("xyz"[axis]), kind, axis);
  addRegister("laneid", Coordinate::Lane, 0);
  addRegister("warpsize", Coordinate::WarpSize, 0);
  table.add("nvvm.barrier0", decodeBarrier);
  table.add("nvvm.barrier", [](Decoder &d, Operation *op) {
    op->getNumOperands() ? d.unsupported("only the whole block's is known") : decodeBarrier(d, op);
  });
  table.addAll(decodeShfl, decodeLdMatrix, decodeMma);
}

} // namespace lockstep::interp
