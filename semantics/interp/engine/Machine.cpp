#include "semantics/interp/engine/Machine.h"

#include "semantics/interp/engine/Decoder.h"
#include "semantics/interp/gpu/Launch.h"
#include "semantics/ir/Weights.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace lockstep::interp {

/// Marks may take as much again.
static constexpr int64_t defaultMemoryLimit = int64_t(8) << 30;
static constexpr int64_t largestBuffer = (int64_t(1) << Machine::offsetBits) - 1;
static constexpr int64_t stepsBetweenClockReads = 1 << 18;

Operation *nearestPlaced(Operation *op) {
  for (Operation *around = op; around; around = around->getParentOp())
    if (around->getLoc()->findInstanceOf<FileLineColLoc>())
      return around;
  return op;
}

void Machine::fail(ProblemKind kind, const Twine &message, Operation *op) {
  if (!failure)
    failure = Failure{kind, message.str(), op};
  fuel = -1;
}

void Machine::failUndefined(Mark mark, StringRef what) {
  if (failure)
    return;
  fail(ProblemKind::Undefined, what);
  failure->mark = mark;
}

bool Machine::refuel() {
  if (hasPassed(options.deadline))
    fail(ProblemKind::Limit, "the interpreter ran out of time");
  stepsLeft += failed() ? 0 : fuel;
  if (stepsLeft < 0)
    fail(ProblemKind::Limit, "the run passed its limit of " + Twine(options.maxSteps.value_or(0)) +
                                 " steps; raise --max-steps");
  if (failed()) {
    fuel = -1;
    return false;
  }
  fuel = std::min(stepsLeft, stepsBetweenClockReads);
  stepsLeft -= fuel;
  return true;
}

Mark Machine::markFor(Operation *origin) {
  auto [entry, isNew] = originNumbers.try_emplace(origin, origins.size());
  if (isNew)
    origins.push_back(origin);
  return 1 + entry->second / markWeight % 255;
}

static std::string describeBytes(int64_t bytes) {
  for (auto [shift, unit] : {std::pair(30, " GiB"), std::pair(20, " MiB"), std::pair(10, " KiB")})
    if (bytes > 0 && bytes % (int64_t(1) << shift) == 0)
      return std::to_string(bytes >> shift) + unit;
  return std::to_string(bytes) + " bytes";
}

BufferRef Machine::allocate(int64_t bytes, Mark mark) {
  int64_t limit = options.maxMemory.value_or(defaultMemoryLimit);
  if (bytes < 0)
    fail(ProblemKind::Undefined, "the size to allocate is negative");
  else if (bytes > limit - liveBytes)
    fail(
        ProblemKind::Limit,
        llvm::formatv("allocating {0} bytes beside {1} passes the limit of {2}; raise --max-memory",
                      bytes, liveBytes, describeBytes(limit)));
  else if (bytes > largestBuffer)
    fail(ProblemKind::Limit, "one allocation must be under " + describeBytes(largestBuffer + 1));
  else
    spend(bytes / 64);
  auto buffer = llvm::makeIntrusiveRefCnt<Buffer>(failed() ? 0 : bytes, mark, liveBytes);
  buffer->birth = races.now();
  return buffer;
}

View Machine::allocate(ArrayRef<int64_t> sizes, int64_t elementBytes, Mark mark) {
  View view;
  view.elementBytes = elementBytes;
  view.reshape(sizes);
  bool isNegative = llvm::any_of(sizes, [](int64_t size) { return size < 0; });
  view.buffer = allocate(isNegative ? -1 : elementCount({elementCount(sizes), elementBytes}), mark);
  if (failed()) // Leaves callers nothing to touch.
    view.sizes.assign(sizes.size(), 0);
  return view;
}

BufferRef Machine::borrow(Attribute value, int64_t bytes) {
  ArrayRef<char> data;
  if (auto resource = dyn_cast_if_present<DenseResourceElementsAttr>(value))
    data = dataOf(resource);
  else if (auto dense = dyn_cast_if_present<DenseIntOrFPElementsAttr>(value))
    data = dense.getRawData();
  if (data.empty() || std::ssize(data) != bytes)
    return nullptr;
  Type element = cast<ElementsAttr>(value).getElementType();
  if (!element.isIntOrIndexOrFloat() || elementBits(element) != 8 * elementBytes(element) ||
      !llvm::isAddrAligned(llvm::Align(elementBytes(element)), data.data()))
    return nullptr;
  return llvm::makeIntrusiveRefCnt<Buffer>(data, liveBytes);
}

void Machine::free(Buffer &buffer) {
  if (buffer.whyReleased)
    return fail(ProblemKind::Undefined, Twine("this frees memory that ") + buffer.whyReleased);
  if (!buffer.isFreeable)
    return fail(ProblemKind::Undefined, "this frees memory that is not from the heap");
  release(buffer, "has been freed");
}

void Machine::release(Buffer &buffer, const char *why) {
  buffer.release(why);
  if (buffer.address)
    addressed[buffer.address >> offsetBits] = nullptr;
}

uint64_t Machine::addressOf(const BufferRef &buffer) {
  if (!buffer->address) {
    if (addressed.size() >> (63 - offsetBits))
      fail(ProblemKind::Limit, "the program made more allocations than pointers can tell apart");
    buffer->address = addressed.size() << offsetBits;
    buffer->isMemory = true;
    addressed.push_back(buffer);
  }
  return buffer->address;
}

View Machine::viewAt(uint64_t pointer, int64_t elementBytes) {
  View view{bufferAt(pointer), elementBytes, offsetOf(pointer)};
  if (!view.buffer) {
    view.buffer = allocate(0, 0);
    view.buffer->release("has been freed");
  }
  return view;
}

bool Machine::failAccess(const Buffer *buffer, int64_t at, int64_t bytes) {
  if (!buffer)
    fail(ProblemKind::Undefined, "the pointer is null, out of bounds or to freed memory");
  else if (buffer->whyReleased)
    fail(ProblemKind::Undefined, Twine("this accesses memory that ") + buffer->whyReleased);
  else if (buffer->holds(at, bytes))
    fail(ProblemKind::Undefined, "this writes to a constant");
  else
    fail(ProblemKind::Undefined,
         llvm::formatv("out of bounds: {0} bytes at offset {1} of an allocation of {2}", bytes, at,
                       buffer->size()));
  return false;
}

bool Machine::checkBounds(const View &view, bool writes) {
  __int128 low = view.offset;
  __int128 high = view.offset;
  for (auto [size, stride] : llvm::zip(view.sizes, view.strides)) {
    if (size <= 0)
      return !failed();
    (stride < 0 ? low : high) += __int128(size - 1) * stride;
  }
  if (low < -largestBuffer || high > largestBuffer)
    return failAccess(view.buffer.get(), view.firstByte(), INT64_MAX);
  return checkBounds(view.buffer.get(), view.base + int64_t(low) * view.elementBytes,
                     int64_t(high - low + 1) * view.elementBytes, writes) &&
         !failed();
}

bool Machine::checkRace(Buffer &buffer, int64_t at, int64_t bytes, int64_t elementBytes,
                        bool writes) {
  Access access = isAtomic ? Access::Atomic : writes ? Access::Write : Access::Read;
  if (launch && bytes > 0)
    return launch->see(buffer, at, bytes, access);
  if (!races.watches(buffer) || bytes == 0)
    return true;
  std::optional<RaceDetector::Race> race =
      races.record(buffer, at, bytes, elementBytes, access, running->op);
  if (race)
    fail(ProblemKind::Race, "the loop has a race: " + race->message, race->loop);
  return !race;
}

bool Machine::checkRace(const View &view, bool writes) {
  if (!view.buffer || (!launch && !races.watches(*view.buffer)) || elementCount(view.sizes) == 0)
    return true;
  Extents sizes = view.sizes;
  int64_t run = 1;
  for (size_t i = sizes.size(); i-- > 0;) {
    if (view.strides[i] == run)
      run *= std::exchange(sizes[i], 1);
    else if (view.strides[i] == 0)
      sizes[i] = 1;
  }
  Extents point(sizes.size(), 0);
  do {
    int64_t at = view.firstByte();
    for (auto [index, stride] : llvm::zip(point, view.strides))
      at += index * stride * view.elementBytes;
    if (!checkRace(*view.buffer, at, run * view.elementBytes, view.elementBytes, writes) ||
        !spend(run / 16 + 1))
      return false;
  } while (advance(point, sizes));
  return true;
}

bool Machine::checkRange(int64_t index, int64_t count, int64_t step, int64_t size,
                         size_t dimension) {
  __int128 last = index + __int128(count - 1) * step;
  bool firstIsInside = index >= 0 && index < size;
  if (count == 0 || (count > 0 && firstIsInside && last >= 0 && last < size))
    return true;
  fail(ProblemKind::Undefined,
       llvm::formatv("out of bounds: index {0} in dimension {1}, which has size {2}",
                     firstIsInside ? int64_t(last) : index, dimension, size));
  return false;
}

const Function *Machine::function(FunctionOpInterface op) {
  std::unique_ptr<Function> &function = functions[op];
  if (!function) {
    function = std::make_unique<Function>();
    Decoder(*this, *function).decodeFunction(op);
  }
  return failed() ? nullptr : function.get();
}

Frame::~Frame() {
  const char *why = "was on the stack of a function that has returned";
  for (const BufferRef &buffer : stack)
    machine.release(*buffer, why);
  release(function.allocas, why);
}

void Frame::release(ArrayRef<Reg> memrefs, const char *why) {
  for (Reg memref : memrefs)
    if (BufferRef buffer = view(memref).buffer)
      machine.release(*buffer, why);
}

Instruction *Frame::run(Instruction *from) {
  Machine &state = machine;
  llvm::SaveAndRestore outer(state.running);
  while (from) {
    state.running = from;
    Instruction *next = from->run(*from, *this);
    if (!state.spend(1)) [[unlikely]] {
      if (state.failure && !state.failure->op)
        state.failure->op = from->op;
      break;
    }
    from = next;
  }
  return std::exchange(waitingAt, nullptr);
}

bool Frame::runToEnd(Instruction *from) {
  if (Instruction *waiting = run(from))
    machine.fail(ProblemKind::Unsupported,
                 machine.launch
                     ? "only a kernel's own code can wait for other threads; inline the call"
                     : "only a task's own code can wait on a channel",
                 waiting->op);
  return !machine.failed();
}

Lanes Frame::markedLanes(Reg reg) {
  if (!isMarked(reg))
    std::memset(marks(reg), 0, reg.bytes);
  return {data(reg), marks(reg)};
}

void Frame::setMarks(Reg reg, const Mark *from) {
  isMarked(reg) = firstMark(from, reg.bytes);
  if (isMarked(reg))
    std::memmove(marks(reg), from, reg.bytes);
}

void Frame::setUndefined(Reg reg, Mark mark) {
  std::memset(marks(reg), mark, reg.bytes);
  isMarked(reg) = mark;
}

void Frame::set(Reg reg, Window from, ArrayRef<int64_t> sizes, int64_t elementBytes) {
  Lanes to{data(reg), from.first.marks ? marks(reg) : nullptr};
  copyWindow({to, rowMajorStrides(sizes)}, from, sizes, elementBytes);
  isMarked(reg) = firstMark(to.marks, reg.bytes);
}

Extents Frame::integers(ArrayRef<Reg> regs, const char *what) {
  Extents values;
  for (Reg reg : regs)
    values.push_back(integer(reg, what));
  return values;
}

View Frame::copyOf(const View &view) {
  View copy = machine.allocate(view.sizes, view.elementBytes, 0);
  if (machine.checkAccess(view, false))
    copy.write(view.window());
  return copy;
}

bool Frame::makeWritable(View &tensor) {
  if (tensor.buffer->UseCount() > 1 || tensor.buffer->isConstant)
    tensor = copyOf(tensor);
  return !machine.failed();
}

} // namespace lockstep::interp
