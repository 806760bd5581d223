// The token model against docs/timing.md followed to the letter, one clock cycle at a time.
#include "semantics/ir/dataflow/Clock.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Parser/Parser.h"

#include <catch2/catch.hpp>

#include <random>

using namespace lockstep::dataflow;

namespace {

constexpr int outer = 5;
constexpr int inner = 6;

/// An op that is due where `a * i + b * j + c >= 0`.
struct End {
  int a, b, c;
  int task = 0;
  int cycle = 0;
};

struct Fifo {
  End writer, reader;
  int depth;
};

struct Graph {
  std::vector<int> intervals;
  std::vector<Fifo> fifos;

  explicit Graph(unsigned seed) {
    std::mt19937 random(seed);
    auto between = [&](int least, int most) { return least + int(random() % (most - least + 1)); };
    int tasks = between(2, 5);
    for (int task = 0; task < tasks; ++task)
      intervals.push_back(between(1, 3));
    for (int count = between(1, 7); count > 0; --count) {
      End writer{between(-2, 2), between(-2, 2), between(-3, 8), between(0, tasks - 2),
                 between(0, 5)};
      End reader = writer;
      // Mirroring both loops keeps the count of tokens and moves their times.
      if (between(0, 1) == 1)
        reader = {-writer.a, -writer.b, writer.c + writer.a * (outer - 1) + writer.b * (inner - 1)};
      reader.task = between(writer.task + 1, tasks - 1);
      reader.cycle = between(0, 5);
      fifos.push_back({writer, reader, between(1, 14)});
    }
  }

  std::string text() const {
    std::string kernel;
    std::vector<std::string> bodies(intervals.size());
    for (auto [number, fifo] : llvm::enumerate(fifos)) {
      std::string type = llvm::formatv("!dataflow.stream<index, depth {0}>", fifo.depth);
      kernel += llvm::formatv("%s{0} = dataflow.stream \"s{0}\" : {1}\n", number, type);
      for (const End *end : {&fifo.writer, &fifo.reader})
        bodies[end->task] += llvm::formatv(
            "%g{0} = dataflow.guard affine_set<(i, j) : (i * {1} + j * {2} + {3} >= 0)>(%i, %j) "
            "{{dataflow.cycle = 0, dataflow.latency = 0}\n"
            "dataflow.stream_{4} %s{0} if %g{0} {{dataflow.cycle = {5}, dataflow.latency = 0} : "
            "{6}\n",
            number, end->a, end->b, end->c, end == &fifo.writer ? "write %i into" : "read",
            end->cycle, type);
    }
    for (auto [body, interval] : llvm::zip(bodies, intervals))
      kernel +=
          llvm::formatv("dataflow.task \"t\" {{ dataflow.pipeline trips [{0}, {1}] interval {2} "
                        "{{ ^bb0(%i: index, %j: index):\n{3} dataflow.yield } dataflow.yield }\n",
                        outer, inner, interval, body);
    return "dataflow.kernel() : () -> () {\n" + kernel + "dataflow.yield }";
  }

  bool isDue(const End &end, int time) const {
    int since = time - end.cycle;
    int iteration = since / intervals[end.task];
    return since >= 0 && since % intervals[end.task] == 0 && iteration < outer * inner &&
           end.a * (iteration / inner) + end.b * (iteration % inner) + end.c >= 0;
  }
};

struct Stepped {
  bool finishes = false;
  int64_t cycles = 0;
  std::vector<int> highWater;

  explicit Stepped(const Graph &graph) : highWater(graph.fifos.size(), 0) {
    std::vector<int> times(graph.intervals.size(), 0);
    std::vector<int> ends;
    ends.reserve(graph.intervals.size());
    for (int interval : graph.intervals)
      ends.push_back((outer * inner - 1) * interval + 1);
    std::vector<int> plain = ends;
    for (const Fifo &fifo : graph.fifos)
      for (const End &end : {fifo.writer, fifo.reader})
        ends[end.task] = std::max(ends[end.task], plain[end.task] + end.cycle);
    std::vector<int> held(graph.fifos.size(), 0);
    for (;; ++cycles) {
      std::vector<int> advances;
      for (auto [time, end] : llvm::zip(times, ends))
        advances.push_back(time < end ? 1 : 0);
      auto acts = [&](const End &end) {
        return advances[end.task] == 1 && graph.isDue(end, times[end.task]);
      };
      for (auto [fifo, tokens] : llvm::zip(graph.fifos, held)) {
        advances[fifo.writer.task] -= acts(fifo.writer) && tokens == fifo.depth ? 1 : 0;
        advances[fifo.reader.task] -= acts(fifo.reader) && tokens == 0 ? 1 : 0;
      }
      if (!llvm::is_contained(advances, 1))
        break;
      for (auto [fifo, tokens, most] : llvm::zip(graph.fifos, held, highWater)) {
        tokens += acts(fifo.writer) ? 1 : 0;
        most = std::max(most, tokens);
        tokens -= acts(fifo.reader) ? 1 : 0;
      }
      for (auto [time, step] : llvm::zip(times, advances))
        time += step;
    }
    finishes = times == ends;
  }
};

} // namespace

TEST_CASE("the token model gives the cycles, fills and deadlocks of stepping every cycle") {
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  context.loadDialect<DataflowDialect>();
  unsigned deadlocks = 0;
  constexpr unsigned graphs = 400;
  for (unsigned seed = 0; seed < graphs; ++seed) {
    Graph graph(seed);
    CAPTURE(seed);
    auto module = mlir::parseSourceString<mlir::ModuleOp>(graph.text(), &context);
    REQUIRE(module);
    auto kernel = *module->getOps<KernelOp>().begin();
    Stepped expected(graph);
    Clock clock(kernel);
    REQUIRE((clock.run() == Clock::Outcome::Finished) == expected.finishes);
    REQUIRE(clock.cycles() == expected.cycles);
    auto streams = kernel.getOps<StreamOp>();
    for (auto [stream, most] : llvm::zip(streams, expected.highWater))
      REQUIRE(clock.highWater(stream) == most);
    if (expected.finishes)
      continue;

    // Without feedback every deadlock has a cure, and the stepped clock must agree that it is one.
    ++deadlocks;
    for (StreamOp stream : streams)
      clock.allowDeepening(stream);
    REQUIRE(clock.run() == Clock::Outcome::Finished);
    for (auto [stream, fifo] : llvm::zip(streams, graph.fifos))
      fifo.depth = static_cast<int>(clock.depth(stream));
    Stepped cured(graph);
    REQUIRE(cured.finishes);
    REQUIRE(cured.cycles <= clock.cycles());
  }
  CHECK(deadlocks > 20);
  CHECK(deadlocks < graphs - 20);
}
