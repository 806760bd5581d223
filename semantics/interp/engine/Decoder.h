// Turns a function into instructions, once. Each dialect's file says what its ops become.
#pragma once

#include "semantics/interp/engine/Layout.h"
#include "semantics/interp/engine/Machine.h"

#include "mlir/IR/OpDefinition.h"
#include "llvm/ADT/StringMap.h"

#include <functional>

namespace lockstep::interp {

class Decoder;
struct Kernel;

/// What each op means, by its name.
class OpTable {
public:
  using Rule = std::function<void(Decoder &, mlir::Operation *)>;

  void add(llvm::StringRef name, Rule rule) { rules[name] = std::move(rule); }
  template <typename Op>
  void add(void (*rule)(Decoder &, Op)) {
    add(Op::getOperationName(), [rule](Decoder &d, mlir::Operation *op) { rule(d, Op(op)); });
  }
  /// Takes each rule's op from its second parameter.
  template <typename... Ops>
  void addAll(void (*...each)(Decoder &, Ops)) {
    (add(each), ...);
  }

  llvm::StringMap<Rule> rules;
};

/// The rules of every dialect.
const OpTable &knownOps();

class Decoder {
public:
  Decoder(Machine &machine, Function &function) : machine(machine), function(function) {}

  void decodeFunction(mlir::FunctionOpInterface op);
  void decodeOp(mlir::Operation *op);
  /// Decodes all but the terminator, which it gives.
  mlir::Operation *decodeBody(mlir::Block &block);
  /// Decodes blocks that branch to each other. Whatever leaves the region fills `results`.
  void decodeRegion(mlir::Region &region, llvm::ArrayRef<Reg> results);
  /// Decodes code that is skipped here and run by `Frame::run`.
  Label *decodeDetached(llvm::function_ref<void()> decode);
  /// Fails the run at the op being decoded.
  void unsupported(const llvm::Twine &why);

  // Registers.

  /// Gives a null value a register of no bytes.
  Reg reg(mlir::Value value);
  Regs regs(mlir::ValueRange values);
  Regs indices(llvm::ArrayRef<mlir::OpFoldResult> values);
  Reg scratch(mlir::Type type);
  Reg scratchLike(Reg other);
  Reg constant(int64_t index);
  Reg constant(mlir::Attribute value, mlir::Type type);
  /// What the register holds in a new frame: zeros, until changed here.
  llvm::MutableArrayRef<uint8_t> initialBytes(Reg reg) {
    return {&function.image[reg.at], reg.bytes};
  }
  /// A register that is always undefined, because of the op being decoded.
  Reg undefined(mlir::Type type);
  /// Makes `value` another name for `reg`, so that it costs nothing.
  void bind(mlir::Value value, Reg reg) { registers[value] = reg; }
  Source source(mlir::OpOperand &operand);
  Mark mark() { return machine.markFor(current); }

  // Instructions. A body takes the frame, and may keep state between runs.

  template <typename Body>
  void emit(Body body) {
    emitControl([body = std::move(body)](Frame &frame, Instruction &self) mutable {
      body(frame);
      return self.next;
    });
  }
  template <typename Test>
  void emitJumpIf(Label *label, Test test) {
    emitControl([label, test = std::move(test)](Frame &frame, Instruction &self) {
      return test(frame) ? label->target : self.next;
    });
  }
  /// `body` also takes its own instruction, and gives the one to run next.
  template <typename Body>
  void emitControl(Body body) {
    struct Closure : Instruction {
      explicit Closure(Body &&body) : body(std::move(body)) {}
      Body body;
    };
    auto closure = std::make_unique<Closure>(std::move(body));
    closure->run = [](Instruction &self, Frame &frame) -> Instruction * {
      return static_cast<Closure &>(self).body(frame, self);
    };
    append(std::move(closure));
  }
  Label *label() { return &function.labels.emplace_back(); }
  Label *labelOf(mlir::Block *block);
  /// Makes `label` lead to the next instruction.
  void place(Label *label) { openEnds.push_back(&label->target); }
  void emitJump(Label *label);
  void emitLeave();

  /// Copies all at once, so the two lists may overlap.
  void emitMoves(llvm::ArrayRef<Reg> to, llvm::ArrayRef<Source> from);
  void emitMoves(llvm::ArrayRef<Reg> to, llvm::MutableArrayRef<mlir::OpOperand> from);
  void emitMoves(llvm::ArrayRef<Reg> to, mlir::OperandRange from);
  void emitMove(Reg to, Reg from) { emitMoves(to, Source{from}); }

  struct Loop {
    Reg counter, lower, upper, step;
    bool isUnsigned = false;
  };
  /// Nests the loops, outermost first, around whatever `body` emits.
  void emitLoops(llvm::ArrayRef<Loop> loops, llvm::function_ref<void()> body);
  /// The same for iterations that may run at once, and so must not touch each other's memory.
  void emitParallelLoops(llvm::ArrayRef<Loop> loops, llvm::function_ref<void()> body);

  struct Piece {
    Reg from;
    int64_t offset = 0;
    int64_t bytes = 0;
  };
  /// Fills `result` with pieces of other registers, laid end to end.
  void emitPieces(Reg result, llvm::ArrayRef<Piece> pieces);

  Machine &machine;
  Function &function;
  mlir::Operation *current = nullptr; ///< The op being decoded.
  Kernel *kernel = nullptr;           ///< The dataflow kernel being decoded.
  bool isInGpuKernel = false;

private:
  void append(std::unique_ptr<Instruction> instruction);
  Reg allocate(int64_t bytes);

  llvm::DenseMap<mlir::Value, Reg> registers;
  llvm::DenseMap<mlir::Block *, Label *> blockLabels;
  llvm::SmallVector<Instruction **> openEnds; ///< Each will point to the next instruction.
};

} // namespace lockstep::interp
