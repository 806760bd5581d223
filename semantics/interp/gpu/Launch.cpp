#include "semantics/interp/gpu/Launch.h"

using namespace mlir;

namespace lockstep::interp {

Launch::Launch(Machine &machine, const Function &kernel, StringRef name, const Grid &grid)
    : grid(grid), machine(machine), kernel(kernel), name(name), birth(machine.races.tick()),
      hazards(this->grid), random(machine.options.seed), threads(grid.threads.count()) {
  machine.launch = this;
  for (const auto &[buffer, mark] : kernel.sharedMemory) {
    buffer->isShared = true;
    hazards.watch(*buffer, "shared memory", /*isWritten=*/true);
  }
  std::vector<KernelCounts> *all = machine.options.gpuCounts;
  if (!all)
    return;
  auto known = llvm::find_if(*all, [&](const KernelCounts &each) { return each.kernel == name; });
  traffic.emplace(known != all->end() ? *known : all->emplace_back(name.str()));
  ++traffic->counts.launches;
}

void Launch::arrive(const Meeting &meeting, uint32_t mask) {
  threads[thread].meeting = &meeting;
  threads[thread].mask = mask;
}

bool Launch::see(Buffer &buffer, int64_t at, int64_t bytes, Access access) {
  Operation *op = machine.running->op;
  if (at & (bytes - 1)) [[unlikely]] {
    auto promised = op->getAttrOfType<IntegerAttr>("alignment");
    if (promised && promised.getInt() > 0 && at % promised.getInt() != 0) {
      machine.fail(
          ProblemKind::Undefined,
          llvm::formatv("misaligned: byte {0} is no multiple of {1}", at, promised.getInt()));
      return false;
    }
  }
  if (buffer.shadow < 0) {
    if (buffer.birth >= birth)
      return true;
    hazards.watch(buffer, "a global", /*isWritten=*/true);
  }
  if (traffic)
    traffic->record(buffer, at, bytes, access != Access::Read, thread % warpSize, op);
  std::optional<std::string> race = hazards.record(buffer, at, bytes, access, thread, op);
  if (race) [[unlikely]]
    machine.fail(ProblemKind::Race, "kernel '" + name + "' has a race: " + *race);
  return !race;
}

void Launch::runThread(function_ref<void(Frame &)> setArguments) {
  Thread &self = threads[thread];
  if (!self.frame && spareFrames.empty()) {
    self.frame = std::make_unique<Frame>(machine, kernel);
    setArguments(*self.frame);
  } else if (!self.frame) {
    self.frame = std::move(spareFrames.back());
    spareFrames.pop_back();
  }
  self.next = self.frame->run(self.next);
  if (machine.failure && machine.failure->kind != ProblemKind::Race &&
      machine.failure->kind != ProblemKind::Limit)
    machine.failure->message +=
        ", in " + grid.describe(block, thread) + " of kernel '" + name + "'";
  if (self.next)
    return;
  for (const BufferRef &buffer : std::exchange(self.frame->stack, {}))
    machine.release(*buffer, "was on the stack of a thread that has ended");
  spareFrames.push_back(std::move(self.frame));
}

void Launch::failDivergent(int waiting, int absent) {
  const Meeting &meeting = *threads[waiting].meeting;
  const Meeting *other = threads[absent].meeting;
  machine.fail(
      ProblemKind::Deadlock,
      llvm::formatv("kernel '{0}' has a divergent {1}: {2} waits at {3}, and thread {4} {5}", name,
                    meeting.act ? "warp op" : "barrier", grid.describe(block, waiting),
                    describeOp(meeting.op), grid.threads.describe(absent),
                    other ? "waits at another op, " + describeOp(other->op) : "has ended"),
      meeting.op);
}

/// Every lane has stopped. Gives whether some can go on.
bool Launch::holdMeetings(int first, int end) {
  bool wasHeld = false;
  std::optional<std::pair<int, int>> stuck;
  for (int host = first; host < end; ++host) {
    const Meeting *meeting = threads[host].meeting;
    if (!meeting || !meeting->act)
      continue;
    uint32_t mask = threads[host].mask | 1U << (host - first);
    Warp warp{};
    int absent = -1;
    for (int guest = first; guest < end; ++guest) {
      if (!(mask >> (guest - first) & 1))
        continue;
      warp[guest - first] = threads[guest].frame.get();
      absent = threads[guest].meeting == meeting ? absent : guest;
    }
    if (absent >= 0) {
      stuck = stuck.value_or(std::pair(host, absent));
      continue;
    }
    meeting->act(warp);
    if (machine.failure && !machine.failure->op)
      machine.failure->op = meeting->op;
    for (int guest = first; guest < end; ++guest)
      if (warp[guest - first])
        threads[guest].meeting = nullptr;
    wasHeld = true;
  }
  if (stuck && !wasHeld)
    failDivergent(stuck->first, stuck->second);
  return wasHeld;
}

void Launch::runWarp(int first, function_ref<void(Frame &)> setArguments) {
  int end = std::min(first + warpSize, static_cast<int>(threads.size()));
  do {
    for (thread = first; thread < end && !machine.failed(); ++thread)
      if (threads[thread].next && !threads[thread].meeting)
        runThread(setArguments);
    if (traffic)
      traffic->endRequests();
  } while (!machine.failed() && holdMeetings(first, end));
}

void Launch::runBlock(function_ref<void(Frame &)> setArguments) {
  hazards.beginBlock();
  for (auto [buffer, mark] : kernel.sharedMemory) {
    uint8_t zero = 0;
    buffer->write(0, 1, {{&zero, &mark}, int64_t(0)}, buffer->size(), 1);
  }
  for (Thread &each : threads)
    each.next = kernel.start.target;
  auto warps = llvm::to_vector(llvm::seq<int>(llvm::divideCeil(threads.size(), warpSize)));
  while (true) {
    llvm::shuffle(warps.begin(), warps.end(), random);
    for (int warp : warps)
      runWarp(warp * warpSize, setArguments);
    auto waiting = llvm::find_if(threads, [](const Thread &each) { return each.meeting; });
    if (machine.failed() || waiting == threads.end())
      return;
    auto absent = llvm::find_if(
        threads, [&](const Thread &each) { return each.meeting != waiting->meeting; });
    if (absent != threads.end())
      return failDivergent(waiting - threads.begin(), absent - threads.begin());
    hazards.passBarrier();
    for (Thread &each : threads)
      each.meeting = nullptr;
  }
}

void Launch::run(function_ref<void(Frame &)> setArguments) {
  int64_t blocks = machine.options.runsFirstBlocksOnly ? 1 : grid.blocks.count();
  for (block = 0; block < blocks && !machine.failed(); ++block)
    runBlock(setArguments);
}

} // namespace lockstep::interp
