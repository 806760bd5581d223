#include "semantics/ir/dataflow/DueTimes.h"

#include "semantics/ir/dataflow/Channels.h"
#include "semantics/ir/dataflow/Schedule.h"
#include "semantics/ir/dataflow/TileOrder.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace lockstep::dataflow {

/// The op's guard as forms that must not be negative.
static SmallVector<LinearForm> constraintsOf(Operation *op, unsigned loops) {
  auto access = ChannelAccess::of(op);
  auto guard = access && access->guard ? access->guard.getDefiningOp<GuardOp>() : nullptr;
  if (!guard)
    return {};
  SmallVector<LinearForm> forms;
  IntegerSet set = guard.getSet().getValue();
  for (auto [side, isEquality] : llvm::zip(set.getConstraints(), set.getEqFlags()))
    for (int64_t sign : {1, -1})
      if (auto form = LinearForm::of(side * sign, loops); form && (sign == 1 || isEquality))
        forms.push_back(*form);
  return forms;
}

/// Narrows the counters from `first` to `last` to those with `gradient * counter + margin >= 0`.
static void narrow(int64_t &first, int64_t &last, int64_t gradient, int64_t margin) {
  if (gradient > 0)
    first = std::max(first, llvm::divideCeilSigned(-margin, gradient));
  else if (gradient < 0)
    last = std::min(last, llvm::divideFloorSigned(margin, -gradient));
  else if (margin < 0)
    last = -1;
}

DueTimes::DueTimes(PipelineOp pipeline, Operation *op) : origin(cycleOf(op)) {
  ArrayRef<int64_t> trips = pipeline.getTrips();
  SmallVector<LinearForm> constraints = constraintsOf(op, trips.size());
  for (const LinearForm &form : constraints)
    margins.push_back(form.constant);
  auto interval = static_cast<int64_t>(pipeline.getInterval().value_or(1));
  addLoop({.gradients = SmallVector<int64_t, 2>(constraints.size(), 0)});
  for (auto [position, count, iterations] : llvm::enumerate(trips, computeStrides(trips))) {
    int64_t first = 0;
    int64_t last = count - 1;
    Loop loop{.stride = iterations * interval};
    for (auto [form, margin] : llvm::zip(constraints, margins)) {
      int64_t gradient = form.coefficients[position];
      // A constraint on this loop alone becomes its bounds.
      if (gradient != 0 && llvm::count(form.coefficients, 0) + 1 == std::ssize(trips)) {
        narrow(first, last, gradient, margin);
        gradient = margin = 0;
      }
      loop.gradients.push_back(gradient);
    }
    if (first > last)
      return;
    loop.trips = last - first + 1;
    origin += first * loop.stride;
    for (auto [margin, gradient] : llvm::zip(margins, loop.gradients))
      margin += first * gradient;
    addLoop(std::move(loop));
  }
  stride = loops.back().stride;
  seekRun(/*fromStart=*/true);
}

/// Joins it to the loop around it where it can, which makes runs long.
void DueTimes::addLoop(Loop loop) {
  if (loop.trips == 1 && !loops.empty())
    return;
  auto continues = [&](int64_t outer, int64_t inner) { return outer == inner * loop.trips; };
  if (!loops.empty() && (loops.back().trips == 1 ||
                         (continues(loops.back().stride, loop.stride) &&
                          llvm::all_of_zip(loops.back().gradients, loop.gradients, continues))))
    loop.trips *= loops.pop_back_val().trips;
  loops.push_back(std::move(loop));
}

bool DueTimes::stepOuterLoops() {
  for (Loop &loop : llvm::drop_begin(llvm::reverse(loops))) {
    int64_t steps = loop.counter + 1 < loop.trips ? 1 : -loop.counter;
    loop.counter += steps;
    origin += steps * loop.stride;
    for (size_t which = 0; which < margins.size(); ++which)
      margins[which] += steps * loop.gradients[which];
    if (steps == 1)
      return true;
  }
  return false;
}

void DueTimes::seekRun(bool fromStart) {
  const Loop &inner = loops.back();
  for (bool more = fromStart || stepOuterLoops(); more; more = stepOuterLoops()) {
    int64_t first = 0;
    int64_t last = inner.trips - 1;
    for (size_t which = 0; which < margins.size(); ++which)
      narrow(first, last, inner.gradients[which], margins[which]);
    if (first > last)
      continue;
    time = origin + first * stride;
    left = last - first + 1;
    return;
  }
  time = never;
  left = 0;
}

int64_t DueTimes::count() const {
  int64_t total = 0;
  for (DueTimes rest = *this; rest.time != never; rest.seekRun(/*fromStart=*/false))
    total += rest.left;
  return total;
}

} // namespace lockstep::dataflow
