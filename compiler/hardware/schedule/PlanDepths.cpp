// Every task is slowed evenly until it takes as long as the slowest, so that all keep step. Its
// start is then the one unknown, which keeps the program as small as the graph. A channel's reader
// starts late enough for each token to be there, and the delays are weighted by the bits that pile
// up during them.
#include "compiler/hardware/schedule/PlanDepths.h"

#include "compiler/hardware/LinearProgram.h"
#include "semantics/ir/dataflow/Channels.h"
#include "semantics/ir/dataflow/DueTimes.h"
#include "semantics/ir/dataflow/Schedule.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

/// A channel that cannot grow has no room for a delay, so others take it wherever they can.
static constexpr double fixedWeight = 1000;

namespace {

struct Pace {
  int start = 0;      ///< Its variable.
  double stretch = 1; ///< Cycles for each step of its own time.
};

/// When one end of a channel offers or takes each token, from the start of its task.
struct Curve {
  DueTimes due;
  Pace pace;

  bool hasMore() const { return due.next() != DueTimes::never; }
  double next() const { return pace.stretch * static_cast<double>(due.next()); }
};

struct Edge {
  Curve writer, reader;
};

} // namespace

static double durationOf(TaskOp task) {
  PipelineOp pipeline = pipelineOf(task);
  return static_cast<double>(pipeline.getIterationCount() * pipeline.getInterval().value_or(1));
}

static std::optional<Edge> edgeOf(Value channel, const DenseMap<Operation *, Pace> &paces) {
  using Kind = ChannelAccess::Kind;
  std::array<std::optional<Curve>, 2> ends;
  for (auto [op, task, found] : usesOf(channel)) {
    ChannelAccess access = found.value_or(ChannelAccess{Kind::Touch});
    if (access.kind != Kind::Touch &&
        access.kind != (access.producer ? Kind::Acquire : Kind::Release))
      ends[access.producer ? 1 : 0] = {DueTimes(op->getParentOfType<PipelineOp>(), op),
                                       paces.lookup(task)};
  }
  auto &[reader, writer] = ends;
  if (!reader || !writer || reader->pace.start == writer->pace.start)
    return std::nullopt;
  return Edge{*writer, *reader};
}

/// Token by token, since bursts make one rate for a whole task too coarse.
static double leastDelay(Edge edge) {
  auto &[writer, reader] = edge;
  double delay = writer.next() - reader.next();
  for (; writer.hasMore() && reader.hasMore(); writer.due.advance(), reader.due.advance())
    delay = std::max(delay, writer.next() - reader.next());
  return delay + 1;
}

static int64_t greatestFill(Edge edge, double delay) {
  auto &[writer, reader] = edge;
  int64_t most = 0;
  for (int64_t held = 0; writer.hasMore(); writer.due.advance()) {
    // A place is free in the cycle after its token is read.
    for (; reader.hasMore() && reader.next() + delay + 1 <= writer.next(); reader.due.advance())
      --held;
    most = std::max(most, ++held);
  }
  return most;
}

SmallVector<int64_t> planDepths(KernelOp kernel, ArrayRef<StreamOp> streams) {
  double slowest = 1;
  for (auto task : kernel.getOps<TaskOp>())
    slowest = std::max(slowest, durationOf(task));
  LinearProgram program;
  DenseMap<Operation *, Pace> paces;
  for (auto task : kernel.getOps<TaskOp>())
    paces[task] = {program.addVariable(0), slowest / durationOf(task)};

  for (Operation &op : *kernel.getBody()) {
    std::optional<Edge> edge =
        isa<StreamOp, BufferOp>(op) ? edgeOf(op.getResult(0), paces) : std::nullopt;
    if (!edge || !edge->writer.hasMore() || !edge->reader.hasMore())
      continue;
    auto stream = dyn_cast<StreamOp>(op);
    Type token = stream ? stream.getType().getTokenType() : op.getResult(0).getType();
    double weight = static_cast<double>(edge->writer.due.count() * tokenBits(token)) / slowest *
                    (llvm::is_contained(streams, stream) ? 1 : fixedWeight);
    int from = edge->writer.pace.start;
    int to = edge->reader.pace.start;
    program.addCost(to, weight);
    program.addCost(from, -weight);
    program.require(leastDelay(*edge), {{to, 1}, {from, -1}});
  }

  // Feedback may leave no solution. The runs then find the depths by themselves.
  std::optional<std::vector<double>> starts = program.solve();
  return llvm::map_to_vector(streams, [&](StreamOp stream) {
    std::optional<Edge> edge = edgeOf(stream, paces);
    if (!starts || !edge)
      return leastDepth;
    double delay = (*starts)[edge->reader.pace.start] - (*starts)[edge->writer.pace.start];
    return std::max(leastDepth, greatestFill(*edge, delay));
  });
}

} // namespace lockstep::hardware
