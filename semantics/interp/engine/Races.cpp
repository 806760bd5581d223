#include "semantics/interp/engine/Races.h"

#include "semantics/ir/Problem.h"

#include <numeric>

using namespace mlir;

namespace lockstep::interp {

static void refine(History &history, int64_t grain) {
  for (std::vector<uint64_t> &stamps : history.stamps) {
    std::vector<uint64_t> finer;
    for (uint64_t stamp : stamps)
      finer.insert(finer.end(), history.grain / grain, stamp);
    stamps = std::move(finer);
  }
  history.grain = grain;
}

static std::string describe(Operation *op, Access access) {
  static constexpr const char *verbs[] = {"reads", "writes", "atomically updates"};
  std::string place = describeLocation(op->getLoc());
  return ("'" + op->getName().getStringRef() + "'" + (place.empty() ? "" : " at ") + place + " " +
          verbs[int(access)])
      .str();
}

const RaceDetector::Loop *RaceDetector::loopBetween(uint64_t stamp) const {
  uint64_t time = stamp >> opBits;
  for (const Loop &loop : loops)
    if (time < loop.iterationStart)
      return time >= loop.start ? &loop : nullptr;
  return nullptr;
}

std::optional<RaceDetector::Race> RaceDetector::record(Buffer &buffer, int64_t at, int64_t bytes,
                                                       int64_t elementBytes, Access access,
                                                       Operation *op) {
  History &history = buffer.history;
  if (!history.grain || at % history.grain || bytes % history.grain)
    refine(history, std::gcd(std::gcd(history.grain, elementBytes), std::gcd(at, bytes)));
  std::vector<uint64_t> &own = history.stamps[int(access)];
  if (own.empty())
    own.resize(buffer.size() / history.grain + 1);
  auto [number, isNew] = opNumbers.try_emplace(op, ops.size());
  if (isNew)
    ops.push_back(op);
  int64_t first = at / history.grain;
  int64_t end = first + bytes / history.grain;

  for (Access earlier : {Access::Write, Access::Read, Access::Atomic}) {
    const std::vector<uint64_t> &stamps = history.stamps[int(earlier)];
    if (stamps.empty() || (earlier == access && access != Access::Write))
      continue;
    for (int64_t i = first; i < end; ++i)
      if (const Loop *loop = loopBetween(stamps[i]))
        return Race{loop->op, describe(ops[stamps[i] % (1 << opBits)], earlier) + " element " +
                                  std::to_string(i * history.grain / elementBytes) +
                                  " of a buffer, and in another iteration " + describe(op, access) +
                                  " it"};
  }
  // An access from another iteration is kept, since it races with all that this one would.
  for (int64_t i = first; i < end; ++i)
    if (!loopBetween(own[i]))
      own[i] = clock << opBits | number->second % (1 << opBits);
  return std::nullopt;
}

} // namespace lockstep::interp
