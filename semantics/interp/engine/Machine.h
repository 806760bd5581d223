// The state of one run, and the decoded form that it executes.
#pragma once

#include "semantics/interp/Interpreter.h"
#include "semantics/interp/engine/Races.h"

#include "mlir/IR/SymbolTable.h"

#include <deque>
#include <map>
#include <memory>

namespace lockstep::interp {

class Frame;
class Launch;

/// Where a frame keeps a value. A scalar, vector or LLVM aggregate is its first mark (if zero, the
/// others are stale), then its bytes, then their marks. A tensor, memref or itensor is a `View`.
struct Reg {
  uint32_t at = 8; ///< The byte of its data, or the number of its view.
  uint32_t bytes = 0;
  uint8_t bits = 64; ///< Of an integer, or of each integer of a vector; at most 64.
  bool isView = false;
  uint16_t laneBytes = 8;
};
using Regs = llvm::SmallVector<Reg, 4>;

/// A tensor or other operand, and whether its register is dead afterwards.
struct Source {
  Reg reg;
  bool isLastUse = false;
};

struct Instruction {
  virtual ~Instruction() = default;
  /// Gives the instruction to run next, or null to leave.
  Instruction *(*run)(Instruction &, Frame &) = nullptr;
  Instruction *next = nullptr;
  mlir::Operation *op = nullptr;
};

struct Label {
  Instruction *target = nullptr;
};

struct Function {
  std::vector<std::unique_ptr<Instruction>> code;
  std::deque<Label> labels;
  Label start;
  /// A new frame's bytes, constants included. The first 16 serve absent operands.
  std::vector<uint8_t> image = std::vector<uint8_t>(16);
  uint32_t viewCount = 0;
  Regs arguments;
  Regs results;
  Regs allocas; ///< Memrefs that die when it returns.
  /// Of a GPU kernel: what each block starts afresh, and the mark that it then has.
  std::vector<std::pair<BufferRef, Mark>> sharedMemory;
};

struct OverflowWatch {
  bool isSigned = true;
  int64_t count = 0, total = 0;
  std::string example;
};

/// `op`, or else the closest op around it that has a place in a file.
mlir::Operation *nearestPlaced(mlir::Operation *op);

class Machine {
  int64_t liveBytes = 0; // First, so that it outlives every buffer.

public:
  /// A mark has 255 values, so it is one base-255 digit of its origin's number: the one of weight
  /// `markWeight`. Runs are repeatable, and further runs give the other digits.
  Machine(const InterpreterOptions &options, uint64_t markWeight)
      : options(options), markWeight(markWeight), stepsLeft(options.maxSteps.value_or(INT64_MAX)) {}

  /// Stops the run. The first failure counts. Without `op` it is placed at the running one.
  void fail(ProblemKind kind, const llvm::Twine &message, mlir::Operation *op = nullptr);
  /// Stops the run because an undefined value reached `what`.
  void failUndefined(Mark mark, llvm::StringRef what);
  bool failed() const { return failure.has_value(); }

  /// Counts steps towards their limit and the next look at the clock. False once the run has
  /// failed.
  bool spend(int64_t work) { return (fuel -= work) >= 0 || refuel(); }

  int64_t stepsTaken() const { return options.maxSteps.value_or(INT64_MAX) - stepsLeft - fuel; }

  Mark markFor(mlir::Operation *origin);
  /// Fails as `Limit`, and gives an empty buffer, if there is no room.
  BufferRef allocate(int64_t bytes, Mark mark);
  View allocate(llvm::ArrayRef<int64_t> sizes, int64_t elementBytes, Mark mark);
  /// A constant buffer on the data of `value` itself. Null unless that is `bytes` long and laid out
  /// as a buffer is.
  BufferRef borrow(mlir::Attribute value, int64_t bytes);
  void free(Buffer &buffer);

  /// A pointer is an allocation's number above `offsetBits` bits of byte offset.
  static constexpr unsigned offsetBits = 36;
  static int64_t offsetOf(uint64_t pointer) { return int64_t(pointer % (1ULL << offsetBits)); }
  uint64_t addressOf(const BufferRef &buffer);
  /// Null if the pointer belongs to no live allocation.
  Buffer *bufferAt(uint64_t pointer) const {
    uint64_t number = pointer >> offsetBits;
    return number < addressed.size() ? addressed[number].get() : nullptr;
  }
  /// A view of rank 0. If the pointer is dead, every access through it fails.
  View viewAt(uint64_t pointer, int64_t elementBytes);
  void release(Buffer &buffer, const char *why);

  /// Whether the bytes lie in live memory that allows this. If not, the run fails.
  bool checkBounds(const Buffer *buffer, int64_t at, int64_t bytes, bool writes) {
    return (buffer && buffer->holds(at, bytes) && !(writes && buffer->isConstant)) ||
           failAccess(buffer, at, bytes);
  }
  bool checkBounds(const View &view, bool writes);
  /// The same for an access that does touch every byte, and so may race.
  bool checkAccess(Buffer *buffer, int64_t at, int64_t bytes, bool writes) {
    return checkBounds(buffer, at, bytes, writes) &&
           (!watchesAccesses() || checkRace(*buffer, at, bytes, bytes, writes));
  }
  bool checkAccess(const View &view, bool writes) {
    return checkBounds(view, writes) && (!watchesAccesses() || checkRace(view, writes));
  }
  bool watchesAccesses() const { return launch || races.isActive(); }
  /// For bytes that are known to be in bounds.
  bool checkRace(Buffer &buffer, int64_t at, int64_t bytes, int64_t elementBytes, bool writes);
  bool checkRace(const View &view, bool writes);
  /// Fails the run unless `count` elements from `index` on, `step` apart, are in the dimension.
  bool checkRange(int64_t index, int64_t count, int64_t step, int64_t size, size_t dimension);

  /// Decodes it on first use. Null if that failed.
  const Function *function(mlir::FunctionOpInterface op);

  struct Failure {
    ProblemKind kind;
    std::string message;
    mlir::Operation *op = nullptr;
    Mark mark = 0; ///< If set, `message` names what the undefined value reached.
  };
  std::optional<Failure> failure;
  const InterpreterOptions &options;
  std::vector<mlir::Operation *> origins;
  mlir::SymbolTableCollection symbols;
  llvm::DenseMap<mlir::Operation *, View> globals;
  unsigned callDepth = 0;
  llvm::DenseMap<uint64_t, mlir::FunctionOpInterface> functionsByAddress;
  std::map<mlir::Operation *, OverflowWatch> watches;
  RaceDetector races;
  Launch *launch = nullptr; ///< Of the GPU kernel that is running.
  bool isAtomic = false;    ///< Whether accesses are now part of an atomic update.
  const Instruction *running = nullptr;
  std::string lastPrinted; ///< By `puts`.

private:
  bool refuel();
  bool failAccess(const Buffer *buffer, int64_t at, int64_t bytes);

  uint64_t markWeight;
  int64_t fuel = 0;
  int64_t stepsLeft; ///< Beyond the fuel.
  llvm::DenseMap<mlir::Operation *, uint64_t> originNumbers;
  std::vector<BufferRef> addressed{1};
  llvm::DenseMap<mlir::Operation *, std::unique_ptr<Function>> functions;
};

/// The values of one call. The tasks of a kernel share it, since each has registers of its own.
class Frame {
public:
  Frame(Machine &machine, const Function &function)
      : machine(machine), function(function), bytes(function.image), views(function.viewCount) {}
  Frame(const Frame &) = delete;
  Frame &operator=(const Frame &) = delete;
  ~Frame();

  /// Runs until the code leaves or the run fails. Gives where to resume if it has to wait.
  Instruction *run(Instruction *from);
  /// The same for code that may not wait. False if the run has failed.
  bool runToEnd(Instruction *from);

  uint8_t *data(Reg reg) { return bytes.data() + reg.at; }
  Mark *marks(Reg reg) { return data(reg) + reg.bytes; }
  uint8_t &isMarked(Reg reg) { return data(reg)[-1]; }
  Lanes lanes(Reg reg) { return {data(reg), isMarked(reg) ? marks(reg) : nullptr}; }
  /// The register's lanes with marks that can be written. Call `settle` afterwards.
  Lanes markedLanes(Reg reg);
  void settle(Reg reg) { isMarked(reg) = firstMark(marks(reg), reg.bytes); }
  void setUndefined(Reg reg, Mark mark);
  void set(Reg reg, Lanes from) {
    uint8_t *to = data(reg);
    to[-1] = 0;
    copyBytes(to, from.data, reg.bytes);
    if (from.marks) [[unlikely]]
      setMarks(reg, from.marks);
  }
  /// Fills a vector's register, of the shape `sizes`.
  void set(Reg reg, Window from, llvm::ArrayRef<int64_t> sizes, int64_t elementBytes);

  /// An integer with its sign extended, defined or not.
  int64_t peek(Reg reg) {
    uint64_t value = 0;
    std::memcpy(&value, data(reg), 8);
    return int64_t(value << (64 - reg.bits)) >> (64 - reg.bits);
  }
  /// An integer that has to be defined, since it is used as `what`.
  int64_t integer(Reg reg, const char *what = "an address") {
    if (isMarked(reg)) [[unlikely]]
      machine.failUndefined(isMarked(reg), what);
    return peek(reg);
  }
  /// The same for an `index` whose data is at byte `at`.
  int64_t index(uint32_t at, const char *what = "an address") {
    return integer(Reg{at, 8, 64}, what);
  }
  Extents integers(llvm::ArrayRef<Reg> regs, const char *what = "an address");
  bool condition(Reg reg) {
    if (isMarked(reg)) [[unlikely]]
      machine.failUndefined(isMarked(reg), "a branch");
    return *data(reg);
  }
  void setInteger(Reg reg, int64_t value) {
    uint64_t low = uint64_t(value) << (64 - reg.bits) >> (64 - reg.bits);
    uint8_t *to = data(reg);
    to[-1] = 0;
    std::memcpy(to, &low, 8); // What passes a narrow integer's end lands on stale marks.
  }

  View &view(Reg reg) { return views[reg.at]; }
  View take(Source source) {
    return source.isLastUse ? std::move(view(source.reg)) : view(source.reg);
  }
  /// Ends the life of the memrefs that the registers hold, if any.
  void release(llvm::ArrayRef<Reg> memrefs, const char *why);
  /// Gives a tensor a buffer that nothing else sees, by copying if it must. False on failure.
  bool makeWritable(View &tensor);
  /// A row-major copy. The run has failed if it could not be made.
  View copyOf(const View &view);

  /// The byte of the element at `index(0)`, `index(1)`, ..., or -1 if the run has failed.
  template <typename Index>
  [[gnu::always_inline]] int64_t locate(const View &view, bool writes, Index index) {
    int64_t position = view.offset;
    for (size_t i = 0; i < view.sizes.size(); ++i) {
      int64_t at = index(i);
      if (uint64_t(at) >= uint64_t(view.sizes[i])) [[unlikely]] {
        machine.checkRange(at, 1, 1, view.sizes[i], i);
        return -1;
      }
      position += at * view.strides[i];
    }
    int64_t byte = view.base + position * view.elementBytes;
    return machine.checkAccess(view.buffer.get(), byte, view.elementBytes, writes) ? byte : -1;
  }
  template <typename Index>
  [[gnu::always_inline]] void load(Reg result, const View &view, Index index) {
    if (int64_t at = locate(view, false, index); at >= 0)
      set(result, view.buffer->lanes() + at);
  }
  template <typename Index>
  [[gnu::always_inline]] void store(Reg value, const View &view, Index index) {
    if (int64_t at = locate(view, true, index); at >= 0)
      view.buffer->write(at, lanes(value), value.bytes);
  }

  Machine &machine;
  Instruction *waitingAt = nullptr;
  std::vector<BufferRef> stack; ///< Released on return.

private:
  void setMarks(Reg reg, const Mark *from);

  const Function &function;
  std::vector<uint8_t> bytes;
  std::vector<View> views;
};

} // namespace lockstep::interp
