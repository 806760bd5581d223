#include "semantics/interp/gpu/Traffic.h"

#include "semantics/interp/engine/Layout.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace lockstep::interp {

static constexpr int64_t sectorBytes = 32;
static constexpr int64_t bankBytes = 4;
static constexpr int64_t banks = 32;

int64_t multipliesOf(Operation *op) {
  if (!isa<arith::MulFOp, arith::MulIOp, math::FmaOp, vector::FMAOp, LLVM::FMulOp, LLVM::FMAOp>(op))
    return 0;
  Type type = op->getResult(0).getType();
  return getElementTypeOrSelf(type).isIndex() ? 0 : elementCount(shapeOf(type));
}

void Traffic::record(const Buffer &buffer, int64_t at, int64_t bytes, bool writes, int lane,
                     Operation *op) {
  auto [entry, isNew] = sites.try_emplace({op, 2 * unsigned(buffer.isShared) + unsigned(writes)});
  Site &site = entry->second;
  if (isNew) {
    site.isShared = buffer.isShared;
    site.writes = writes;
    Value moved = op->getNumResults() ? op->getResult(0) : op->getOperand(0);
    site.elementBytes = isa<ShapedType>(moved.getType()) ? elementBytesOf(moved.getType()) : 0;
  }
  size_t run = site.runs[lane]++;
  if (run == site.requests.size())
    site.requests.emplace_back();
  site.requests[run].push_back({buffer.shadow, lane, at, bytes});
}

/// The distinct units of `unit` bytes that are touched, each with its buffer.
template <typename Touches>
static SmallVector<std::pair<int32_t, int64_t>, 128> unitsOf(const Touches &touches, int64_t unit) {
  SmallVector<std::pair<int32_t, int64_t>, 128> units;
  for (const auto &touch : touches)
    for (int64_t at = touch.at / unit; at * unit < touch.at + touch.bytes; ++at)
      units.emplace_back(touch.buffer, at);
  llvm::sort(units);
  units.erase(llvm::unique(units), units.end());
  return units;
}

void Traffic::countGlobal(ArrayRef<Touch> request, const Site &site) {
  KernelCounts::Global &global = site.writes ? counts.stores : counts.loads;
  int64_t all = sectorBytes;
  for (const Touch &touch : request) {
    all |= touch.at | touch.bytes;
    global.elements += site.elementBytes ? touch.bytes / site.elementBytes : 1;
  }
  int64_t grain = all & -all;
  ++global.requests;
  global.transactions += std::ssize(unitsOf(request, sectorBytes));
  global.leastTransactions +=
      llvm::divideCeilSigned(std::ssize(unitsOf(request, grain)) * grain, sectorBytes);
}

/// A pass serves one word of each bank. Wider accesses are served by half or quarter warps.
void Traffic::countShared(ArrayRef<Touch> request) {
  ++counts.sharedRequests;
  int64_t together = std::clamp<int64_t>(banks * bankBytes / request.front().bytes, 8, warpSize);
  for (int64_t group = 0; group < warpSize / together; ++group) {
    auto members = llvm::make_filter_range(
        request, [&](const Touch &touch) { return touch.lane / together == group; });
    std::array<int64_t, banks> words{};
    for (auto [buffer, word] : unitsOf(members, bankBytes))
      ++words[word % banks];
    counts.bankConflicts += std::max<int64_t>(*llvm::max_element(words) - 1, 0);
  }
}

void Traffic::endRequests() {
  for (Site &site : llvm::make_second_range(sites)) {
    for (std::vector<Touch> &request : site.requests) {
      if (request.empty())
        break;
      site.isShared ? countShared(request) : countGlobal(request, site);
      request.clear();
    }
    site.runs = {};
  }
}

} // namespace lockstep::interp
