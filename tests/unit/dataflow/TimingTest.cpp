#include "semantics/ir/dataflow/Timing.h"

#include "golden/Context.h"

#include "mlir/Parser/Parser.h"

#include <catch2/catch.hpp>

using namespace lockstep;

namespace {

std::string at(int cycle) {
  return " {dataflow.cycle = " + std::to_string(cycle) + ", dataflow.latency = 0} ";
}

std::string task(const std::string &name, const std::string &trips, const std::string &body) {
  std::string arguments = trips.find(',') == std::string::npos ? "" : ", %j: index";
  return "dataflow.task \"" + name + "\" { dataflow.pipeline trips [" + trips +
         "] interval 1 { ^bb0(%i: index" + arguments + "):\n" + body +
         "\ndataflow.yield }\ndataflow.yield }\n";
}

std::string fifoType(int depth) {
  return "!dataflow.stream<index, depth " + std::to_string(depth) + ">";
}

std::string fifo(const std::string &name, int depth) {
  return "%" + name + " = dataflow.stream \"" + name + "\" : " + fifoType(depth) + "\n";
}

std::string write(const std::string &name, int depth, int cycle) {
  return "dataflow.stream_write %i into %" + name + at(cycle) + ": " + fifoType(depth) + "\n";
}

std::string read(const std::string &name, int depth, int cycle) {
  return "%from_" + name + " = dataflow.stream_read %" + name + at(cycle) + ": " + fifoType(depth) +
         "\n";
}

/// The cycle count as text, or else the problem's message.
std::string outcome(const std::string &kernel) {
  auto context = createContext();
  auto module = mlir::parseSourceString<mlir::ModuleOp>(
      "func.func @main(%m: memref<8xi8>) { dataflow.kernel(%m) : (memref<8xi8>) -> () {\n"
      "^bb0(%memory: memref<8xi8>):\n" +
          kernel + "dataflow.yield }\nreturn }",
      context.get());
  REQUIRE(module);
  auto result = dataflow::estimate(*module);
  return result ? std::to_string(result->cycles) : takeProblem(result.takeError()).message;
}

} // namespace

TEST_CASE("the example of the timing page takes 7 cycles at depth 1 and 5 at depth 2") {
  auto [depth, cycles] = GENERATE(std::pair(1, "7"), std::pair(2, "5"));
  CHECK(
      outcome(fifo("s", depth) + task("a", "3", write("s", depth, 0)) +
              task("b", "3", read("s", depth, 0) + "%x = arith.addi %i, %i" + at(1) + ": index")) ==
      cycles);
}

TEST_CASE("a deep pipeline deadlocks on a FIFO that would do for untimed tasks") {
  // The long way holds three tokens back, so the short way needs room for them.
  auto diamond = [](int depth) {
    return outcome(fifo("short", depth) + fifo("in", 2) + fifo("out", 2) +
                   task("fork", "8", write("short", depth, 0) + write("in", 2, 0)) +
                   task("deep", "8", read("in", 2, 0) + write("out", 2, 3)) +
                   task("join", "8", read("short", depth, 0) + read("out", 2, 0)));
  };
  CHECK_THAT(diamond(3),
             Catch::Contains("'fork' waits to write 'short', which is full at depth 3"));
  CHECK(diamond(6) == "13");
}

TEST_CASE("a port answers after its latency, at its interval, with few requests open") {
  auto reads = [](int interval, int outstanding) {
    std::string type = ": !dataflow.port<vector<1xi8>>";
    return outcome("%p = dataflow.port \"p\" %memory latency 10 interval " +
                   std::to_string(interval) + " outstanding " + std::to_string(outstanding) +
                   " : memref<8xi8> to !dataflow.port<vector<1xi8>>\n" +
                   task("ask", "4", "dataflow.read_request %p[%i]" + at(0) + type) +
                   task("take", "4", "%x = dataflow.read_response %p" + at(0) + type));
  };
  CHECK(reads(1, 4) == "14"); // The last request is in cycle 3.
  CHECK(reads(3, 4) == "20"); // It is served in cycle 9.
  CHECK(reads(1, 2) == "23"); // In cycle 12, once the second answer has been taken.
}

TEST_CASE("a read burst starts with its first request, and a write burst with its last") {
  auto moves = [](const std::string &ask, const std::string &take) {
    std::string type = ": !dataflow.port<vector<1xi8>>";
    return outcome("%x = arith.constant dense<0> : vector<1xi8>\n"
                   "%p = dataflow.port \"p\" %memory latency 10 interval 1 outstanding 2 "
                   "{dataflow.burst = array<i64: 4, 6>} : memref<8xi8> to "
                   "!dataflow.port<vector<1xi8>>\n" +
                   task("ask", "6", ask + " %p[%i]" + at(0) + type) +
                   task("take", "6", take + " %p" + at(0) + type));
  };
  // The first burst is taken in cycles 10 to 13. The second is asked for in 13, and taken from 23.
  CHECK(moves("dataflow.read_request", "%y = dataflow.read_response") == "25");
  // The first burst moves in cycles 3 to 6, and is acknowledged in 16. The second is whole in 17.
  CHECK(moves("dataflow.write_request %x into", "dataflow.write_response") == "29");
}

TEST_CASE("a ping-pong buffer fills one half while the other drains") {
  auto side = [](const std::string &name) {
    auto when = [&](const std::string &op, const std::string &position) {
      return "%" + op + " = dataflow.guard affine_set<(i, j) : (j == " + position + ")> (%i, %j)" +
             at(0) + "\ndataflow.buffer_" + op + " " + name + " %b if %" + op + at(0) +
             ": memref<4xi8>\n";
    };
    return task(name, "3, 4", when("acquire", "0") + when("release", "3"));
  };
  // Three blocks of four cycles, and one more before the reader can start.
  CHECK(outcome("%b = dataflow.buffer \"b\" : memref<4xi8>\n" + side("write") + side("read")) ==
        "16");
}

TEST_CASE("a token that is never read is reported") {
  CHECK(outcome(fifo("s", 4) + task("a", "3", write("s", 4, 0)) +
                task("b", "2", read("s", 4, 0))) == "'s' is left unread");
}
