#include "golden/estimate/Drawing.h"

#include "golden/estimate/Recording.h"
#include "semantics/ir/Board.h"
#include "semantics/ir/Json.h"
#include "semantics/ir/dataflow/Parts.h"

#include <numeric>

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep {

namespace json = llvm::json;

/// About one for every three pixels.
static constexpr int64_t mostSteps = 320;

static json::Array drawTasks(const Recording &run) {
  json::Array tasks;
  for (auto [number, task] : llvm::enumerate(run.tasks)) {
    json::Array slices;
    for (const Recording::Slice &slice : run.slicesOf(static_cast<int>(number)))
      slices.push_back(json::Array{slice.first, slice.end, asJsonText(slice.name)});
    tasks.push_back(json::Object{{"name", asJsonText(task.name)},
                                 {"busy", task.busyCycles},
                                 {"first", task.firstCycle},
                                 {"last", task.lastCycle},
                                 {"slices", std::move(slices)}});
  }
  return tasks;
}

static json::Array drawChannels(KernelOp kernel, const Recording &run) {
  DenseMap<Operation *, int> numbers;
  for (auto [number, task] : llvm::enumerate(processesOf(kernel)))
    numbers[task.op] = static_cast<int>(number);
  DenseMap<Recording::Cause, int64_t> waited;
  for (const auto &causes : llvm::make_second_range(run.stalls))
    for (const auto &[cause, waits] : causes)
      waited[cause] += std::reduce(waits.begin(), waits.end());

  json::Array channels;
  for (Operation &op : *kernel.getBody()) {
    if (!isa<StreamOp, BufferOp, PortOp>(op))
      continue;
    Value channel = op.getResult(0);
    json::Object fields{{"name", asJsonText(channelName(channel))},
                        {"kind", op.getName().stripDialect().str()},
                        {"waits_to_read", waited.lookup({channel, 0})},
                        {"waits_to_write", waited.lookup({channel, 1})}};
    if (auto fifo = dyn_cast<StreamOp>(op)) {
      fields["depth"] = fifo.getType().getDepth();
      fields["bits"] = tokenBits(fifo.getType().getTokenType());
    } else if (auto buffer = dyn_cast<BufferOp>(op)) {
      fields["bits"] = buffer.getStoredBits();
    }
    for (const ChannelUse &use : usesOf(channel))
      if (use.access && numbers.contains(use.task))
        fields[use.access->producer ? "from" : "to"] = numbers[use.task];
    if (fields.get("from") && fields.get("to"))
      channels.push_back(std::move(fields));
  }
  return channels;
}

llvm::Error drawDesign(ModuleOp lowered, const Options &options, const Deadline &deadline,
                       Report &report) {
  if (!options.drawsReport || !report.estimate)
    return llvm::Error::success();
  auto board = Board::load(options.forCompiler().board);
  if (!board)
    return board.takeError();
  SmallVector<KernelOp> launches = launchesOf(lowered);
  json::Array kernels;
  for (auto [number, kernel, cycles] : llvm::enumerate(launches, report.estimate->kernelCycles)) {
    if (llvm::is_contained(ArrayRef(launches).take_front(number), kernel))
      continue;
    auto run = Recording::of(kernel, 0, cycles, mostSteps, deadline);
    if (!run)
      return run.takeError();
    kernels.push_back(json::Object{{"number", number},
                                   {"runs", llvm::count(launches, kernel)},
                                   {"cycles", cycles},
                                   {"tasks", drawTasks(*run)},
                                   {"channels", drawChannels(kernel, *run)}});
  }
  report.drawings["kernels"] = std::move(kernels);
  report.drawings["board"] =
      json::Object{{"name", asJsonText(board->name)}, {"resources", board->resources.toJson()}};
  return llvm::Error::success();
}

} // namespace lockstep
