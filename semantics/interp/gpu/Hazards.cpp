#include "semantics/interp/gpu/Hazards.h"

#include "semantics/ir/Problem.h"

#include <numeric>

using namespace mlir;

namespace lockstep::interp {

std::string describeOp(Operation *op) {
  std::string place = describeLocation(op->getLoc());
  return ("'" + op->getName().getStringRef() + "'" + (place.empty() ? "" : " at ") + place).str();
}

Hazards::~Hazards() {
  for (Shadow &shadow : shadows)
    shadow.buffer->shadow = -1;
}

void Hazards::watch(Buffer &buffer, std::string name, bool isWritten) {
  if (buffer.shadow >= 0) {
    shadows[buffer.shadow].isWritten |= isWritten;
    return;
  }
  buffer.shadow = static_cast<int32_t>(shadows.size());
  shadows.push_back({&buffer, std::move(name), isWritten && !buffer.isConstant});
}

std::string Hazards::describe(Stamp stamp, Access access) const {
  static constexpr const char *verbs[] = {"reads", "writes", "atomically updates"};
  int64_t block = llvm::upper_bound(blockStarts, stamp.time) - blockStarts.begin() - 1;
  return "with " + describeOp(ops[stamp.op]) + ", " + grid.describe(block, stamp.thread) + " " +
         verbs[int(access)];
}

std::optional<std::string> Hazards::record(Shadow &shadow, int64_t at, int64_t bytes, Access access,
                                           int thread, Operation *op) {
  if (!shadow.grain || ((at | bytes) & (shadow.grain - 1))) {
    int64_t all = at | bytes | shadow.grain;
    int64_t grain = all & -all;
    for (auto &stamps : shadow.stamps) {
      std::vector<std::array<Stamp, 2>> finer;
      for (const auto &pair : stamps)
        finer.insert(finer.end(), shadow.grain / grain, pair);
      stamps = std::move(finer);
    }
    shadow.grain = grain;
  }
  unsigned shift = llvm::countr_zero<uint64_t>(shadow.grain);
  auto &own = shadow.stamps[int(access)];
  if (own.empty())
    own.resize((shadow.buffer->size() >> shift) + 1);
  auto [number, isNew] = opNumbers.try_emplace(op, ops.size());
  if (isNew)
    ops.push_back(op);
  Stamp now{clock, static_cast<uint32_t>(thread), number->second};
  uint32_t earlierBlocksEnd = shadow.buffer->isShared ? 0 : blockStarts.back();
  auto isConcurrent = [&](Stamp stamp) {
    return stamp.time == clock ? stamp.thread != now.thread
                               : stamp.time != 0 && stamp.time < earlierBlocksEnd;
  };

  int64_t first = at >> shift;
  int64_t end = (at + bytes) >> shift;
  for (Access earlier : {Access::Write, Access::Read, Access::Atomic}) {
    const auto &stamps = shadow.stamps[int(earlier)];
    if (stamps.empty() || (earlier == access && access != Access::Write))
      continue;
    for (int64_t i = first; i < end; ++i)
      for (Stamp stamp : stamps[i])
        if (isConcurrent(stamp)) [[unlikely]]
          return llvm::formatv("{0} byte {1} of {2}, and {3} it; {4}", describe(stamp, earlier),
                               i << shift, shadow.name, describe(now, access),
                               stamp.time == clock ? "no barrier lies between them"
                                                   : "nothing orders two blocks");
  }
  for (int64_t i = first; i < end; ++i)
    own[i][isConcurrent(own[i][0]) ? 1 : 0] = now;
  return std::nullopt;
}

} // namespace lockstep::interp
