#include "semantics/interp/engine/Decoder.h"

#include "semantics/interp/gpu/Launch.h"
#include "semantics/ir/dataflow/Dataflow.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/RegionGraphTraits.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace lockstep::interp {

static constexpr int64_t registerLimit = 1 << 24;
static constexpr int64_t frameLimit = 1 << 30;

void Decoder::unsupported(const Twine &why) {
  machine.fail(ProblemKind::Unsupported,
               "the interpreter cannot run '" + current->getName().getStringRef() + "'" +
                   (why.isTriviallyEmpty() ? "" : ": ") + why,
               current);
}

void Decoder::decodeFunction(FunctionOpInterface op) {
  current = op;
  if (op.isExternal())
    return unsupported("'" + op.getName() + "' has no body");
  place(&function.start);
  function.arguments = regs(op.getArguments());
  for (Type type : op.getResultTypes())
    function.results.push_back(scratch(type));
  decodeRegion(op.getFunctionBody(), function.results);
  emitLeave();
}

void Decoder::decodeOp(Operation *op) {
  llvm::SaveAndRestore scope(current, op);
  auto rule = knownOps().rules.find(op->getName().getStringRef());
  if (rule == knownOps().rules.end())
    return unsupported({});
  // Rules can then rely on every type in sight. Many results will share another's register.
  for (Type type : op->getResultTypes()) {
    llvm::SaveAndRestore views(function.viewCount);
    size_t used = function.image.size();
    scratch(type);
    function.image.resize(used);
  }
  for (Region &region : op->getRegions())
    for (Block &block : region)
      regs(block.getArguments());
  if (isInGpuKernel && machine.options.gpuCounts)
    if (int64_t count = multipliesOf(op))
      emit([count](Frame &f) { f.machine.launch->countMultiplies(count); });
  if (!machine.failed())
    rule->second(*this, op);
}

namespace {

/// Frees the large tensors of a function's body after their last uses.
class Lifetimes {
public:
  /// The arguments are the caller's to free, under whichever name.
  Lifetimes(Decoder &d, Block &block) {
    for (Reg argument : d.regs(block.getArguments()))
      if (argument.isView)
        lastUsers[argument.at] = &block.back();
  }

  /// Call after each op of the block has been decoded.
  void pass(Decoder &d, Operation *op) {
    for (Value result : op->getResults()) {
      if (!isa<TensorType>(result.getType()))
        continue;
      // Several values may share a register.
      Operation *&last = lastUsers.try_emplace(d.reg(result).at, op).first->second;
      for (Operation *user : result.getUsers())
        if (user = op->getBlock()->findAncestorOpInBlock(*user); last->isBeforeInBlock(user))
          last = user;
      if (isLarge(result))
        endings[last].push_back(d.reg(result));
    }
    Regs dead = endings.lookup(op);
    llvm::erase_if(dead, [&](Reg reg) { return lastUsers.lookup(reg.at) != op; });
    if (!dead.empty())
      d.emit([dead](Frame &f) {
        for (Reg reg : dead)
          f.view(reg).buffer = nullptr;
      });
  }

private:
  static bool isLarge(Value tensor) {
    auto type = cast<TensorType>(tensor.getType());
    return !type.hasStaticShape() || elementCount(type.getShape()) >= 4096;
  }

  DenseMap<uint32_t, Operation *> lastUsers;
  DenseMap<Operation *, Regs> endings;
};

} // namespace

Operation *Decoder::decodeBody(Block &block) {
  std::optional<Lifetimes> lifetimes;
  if (isa<FunctionOpInterface>(block.getParentOp()) && block.getParent()->hasOneBlock())
    lifetimes.emplace(*this, block);
  for (Operation &op : block.without_terminator()) {
    if (!machine.failed())
      decodeOp(&op);
    if (!machine.failed() && lifetimes)
      lifetimes->pass(*this, &op);
  }
  return &block.back();
}

void Decoder::decodeRegion(Region &region, ArrayRef<Reg> results) {
  Label *end = label();
  // In this order each value is decoded before its uses.
  for (Block *block : llvm::ReversePostOrderTraversal<Block *>(&region.front())) {
    place(labelOf(block));
    regs(block->getArguments());
    Operation *last = decodeBody(*block);
    if (machine.failed())
      return;
    if (!last->hasTrait<OpTrait::ReturnLike>()) {
      decodeOp(last);
      continue;
    }
    emitMoves(results, last->getOpOperands());
    if (!region.hasOneBlock())
      emitJump(end);
  }
  place(end);
}

Label *Decoder::decodeDetached(function_ref<void()> decode) {
  SmallVector<Instruction **> around = std::exchange(openEnds, {});
  Label *start = label();
  place(start);
  decode();
  emitLeave();
  openEnds = std::move(around);
  return start;
}

Reg Decoder::allocate(int64_t bytes) {
  // Room for the flag before, and for reading any integer as eight bytes.
  size_t at = llvm::alignTo(function.image.size() + 1, bytes >= 16 ? 16 : 8);
  if (bytes > registerLimit || at > frameLimit) {
    machine.fail(ProblemKind::Limit, "the vectors are too large for the interpreter", current);
    return {};
  }
  function.image.resize(at + std::max<int64_t>(2 * bytes, 8));
  return {uint32_t(at), uint32_t(bytes)};
}

Reg Decoder::scratch(Type type) {
  auto itensor = dyn_cast<dataflow::ITensorType>(type);
  Type element = itensor ? itensor.getScalarType() : getElementTypeOrSelf(type);
  if (isa<TensorType, BaseMemRefType, dataflow::ITensorType>(type) && layoutOf(element))
    return {function.viewCount++, 0, 0, true};
  if (isa<dataflow::PointerType>(type))
    return {function.viewCount++, 0, 0, true};
  if (isa<dataflow::StreamType, dataflow::PortType>(type) ||
      type.getAbstractType().getName() == "tosa.shape")
    return {};
  std::optional<Layout> layout = layoutOf(type);
  if (!layout) {
    unsupported(llvm::formatv("it has no values of type '{0}'", type));
    return {};
  }
  Reg reg = allocate(layout->bytes);
  if (element = storageOf(element); element.isIntOrIndexOrFloat()) {
    reg.bits = std::min(elementBits(element), 64U);
    reg.laneBytes = elementBytes(element);
  }
  return reg;
}

Reg Decoder::scratchLike(Reg other) {
  other.at = other.isView ? function.viewCount++ : allocate(other.bytes).at;
  return other;
}

Reg Decoder::reg(Value value) {
  if (!value)
    return {};
  auto [entry, isNew] = registers.try_emplace(value);
  if (isNew)
    entry->second = scratch(value.getType());
  return entry->second;
}

Regs Decoder::regs(ValueRange values) {
  Regs all;
  for (Value value : values)
    all.push_back(reg(value));
  return all;
}

Regs Decoder::indices(ArrayRef<OpFoldResult> values) {
  Regs all;
  for (OpFoldResult value : values) {
    auto known = dyn_cast<Attribute>(value);
    all.push_back(known ? constant(cast<IntegerAttr>(known).getInt()) : reg(cast<Value>(value)));
  }
  return all;
}

Reg Decoder::constant(int64_t index) {
  Reg reg = allocate(8);
  std::memcpy(&function.image[reg.at], &index, 8);
  return reg;
}

Reg Decoder::constant(Attribute value, Type type) {
  Reg reg = scratch(type);
  if (!writeConstant(value, initialBytes(reg)))
    unsupported("its value is not a number or dense elements whose data is present");
  return reg;
}

Reg Decoder::undefined(Type type) {
  Reg reg = scratch(type);
  if (reg.isView) {
    unsupported("only scalars, vectors and aggregates can be poison");
    return reg;
  }
  function.image[reg.at - 1] = mark();
  std::fill_n(&function.image[reg.at + reg.bytes], reg.bytes, mark());
  return reg;
}

/// Whether nothing can read the value again before it is next defined.
static bool isLastUse(OpOperand &operand) {
  Value value = operand.get();
  for (Operation *user = operand.getOwner();; user = user->getParentOp()) {
    Block *block = user->getBlock();
    bool isHome = block == value.getParentBlock();
    for (OpOperand &other : value.getUses()) {
      Operation *peer = block->findAncestorOpInBlock(*other.getOwner());
      if (&other == &operand || (!peer && !isHome))
        continue;
      // Uses under a conditional around the operand are behind it, or in the other branch.
      if (!peer || peer == operand.getOwner() || user->isBeforeInBlock(peer))
        return false;
      if (peer != user && isa<dataflow::TaskOp>(peer)) // It may still be running.
        return false;
    }
    if (isHome)
      return true;
    if (!isa<scf::IfOp, affine::AffineIfOp, scf::IndexSwitchOp>(user->getParentOp()))
      return false;
  }
}

Source Decoder::source(OpOperand &operand) {
  Reg from = reg(operand.get());
  bool isMemory = isa<BaseMemRefType, dataflow::PointerType>(operand.get().getType());
  return {from, from.isView && !isMemory && isLastUse(operand)};
}

void Decoder::append(std::unique_ptr<Instruction> instruction) {
  instruction->op = current;
  for (Instruction **end : openEnds)
    *end = instruction.get();
  openEnds = {&instruction->next};
  function.code.push_back(std::move(instruction));
}

Label *Decoder::labelOf(Block *block) {
  Label *&known = blockLabels[block];
  if (!known)
    known = label();
  return known;
}

void Decoder::emitJump(Label *label) {
  if (!label->target)
    return emitControl([label](Frame &, Instruction &) { return label->target; });
  for (Instruction **end : std::exchange(openEnds, {}))
    *end = label->target;
}

void Decoder::emitLeave() {
  emitControl([](Frame &, Instruction &) -> Instruction * { return nullptr; });
}

void Decoder::emitLoops(ArrayRef<Loop> loops, function_ref<void()> body) {
  if (loops.empty())
    return body();
  Loop loop = loops.front();
  if (loop.counter.bytes > 8)
    return unsupported("its counter has more than 64 bits");
  Label *top = label();
  Label *end = label();
  // Flipping the sign bit orders unsigned values as signed ones.
  int64_t flip = loop.isUnsigned ? INT64_MIN : 0;
  emitJumpIf(end, [loop, flip](Frame &f) {
    int64_t lower = f.integer(loop.lower, "a loop's bounds");
    int64_t upper = f.integer(loop.upper, "a loop's bounds");
    int64_t step = f.integer(loop.step, "a loop's step");
    if ((lower ^ flip) >= (upper ^ flip))
      return true;
    if (step == 0 || (step < 0 && !flip))
      f.machine.fail(ProblemKind::Undefined, "the loop's step is not positive");
    f.setInteger(loop.counter, lower);
    return false;
  });
  place(top);
  emitLoops(loops.drop_front(), body);
  uint64_t mask = llvm::maskTrailingOnes<uint64_t>(loop.counter.bits);
  emitJumpIf(top, [loop, mask](Frame &f) {
    uint64_t counter = f.peek(loop.counter);
    uint64_t step = f.peek(loop.step) & mask;
    f.setInteger(loop.counter, int64_t(counter + step));
    return step < ((f.peek(loop.upper) - counter) & mask);
  });
  place(end);
}

void Decoder::emitParallelLoops(ArrayRef<Loop> loops, function_ref<void()> body) {
  if (kernel) // Its tasks interleave, and the detector follows one thread.
    return emitLoops(loops, body);
  emit([op = current](Frame &f) { f.machine.races.beginLoop(op); });
  emitLoops(loops, [&] {
    emit([](Frame &f) { f.machine.races.beginIteration(); });
    body();
  });
  emit([](Frame &f) { f.machine.races.endLoop(); });
}

} // namespace lockstep::interp
