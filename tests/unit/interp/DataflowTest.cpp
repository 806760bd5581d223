#include "tests/unit/interp/Programs.h"

using namespace lockstep;
using namespace lockstep::testing;
using Catch::Contains;

/// A kernel whose `body` sees a memref `%m` of 1, 2, 3, 4. Its text starts on line 6.
static Program kernel(const std::string &body, uint64_t seed = 0) {
  return {R"(!m = memref<4xi32>
    func.func @main(%x: !m) {
      dataflow.kernel(%x) : (!m) -> () {
      ^bb0(%m: !m):
        %c0 = arith.constant 0 : index
        )" + body +
              "\ndataflow.yield }\nreturn }",
          {{1, 2, 3, 4}},
          "",
          {"", seed}};
}

/// The writer fills `early` before it starts on `late`; the reader takes from both in turn.
static Program reconvergent(int depth, int reads, uint64_t seed) {
  std::string early = "!dataflow.stream<i32, depth " + std::to_string(depth) + ">";
  return kernel(R"(%early = dataflow.stream "early" : )" + early + R"(
    %late = dataflow.stream "late" : !dataflow.stream<i32, depth 4>
    dataflow.task "writer" {
      %copy = memref.alloca() : !m
      memref.copy %m, %copy : !m to !m
      affine.for %i = 0 to 4 {
        %v = affine.load %copy[%i] : !m
        dataflow.stream_write %v into %early : )" +
                    early + R"(
      }
      affine.for %i = 0 to 4 {
        %v = affine.load %copy[3 - %i] : !m
        dataflow.stream_write %v into %late : !dataflow.stream<i32, depth 4>
      }
      dataflow.yield
    }
    dataflow.task "reader" {
      affine.for %i = 0 to )" +
                    std::to_string(reads) + R"( {
        %a = dataflow.stream_read %early : )" +
                    early + R"(
        %b = dataflow.stream_read %late : !dataflow.stream<i32, depth 4>
        %v = arith.subi %a, %b : i32
        affine.store %v, %m[%i] : !m
      }
      dataflow.yield
    })",
                seed);
}

TEST_CASE("a FIFO that is deep enough gives the same values under every seed") {
  CHECK(reconvergent(3, 4, GENERATE(0, 1, 2, 3)).outputs() == Values{{-3, -1, 1, 3}});
}

TEST_CASE("a FIFO that is one too shallow deadlocks, and the report says who waits on what") {
  Problem problem = reconvergent(2, 4, GENERATE(0, 1)).problem();
  CHECK(problem.kind == ProblemKind::Deadlock);
  CHECK(problem.message ==
        "deadlock: task 'writer' waits to write stream 'early', which is full at depth 2, "
        "for 'reader'; task 'reader' waits to read stream 'late', which is empty, from 'writer'; "
        "depth 3 for stream 'early' would cure it");
}

TEST_CASE("a stream must be read to its end") {
  Problem problem = reconvergent(4, 3, 0).problem();
  CHECK(problem.kind == ProblemKind::Deadlock);
  CHECK(problem.message == "stream 'early' is left with 1 unread token");
}

TEST_CASE("a stream without a depth is never full") {
  CHECK(kernel(R"(%s = dataflow.stream "s" : !dataflow.stream<index>
    %go = dataflow.stream "go" : !dataflow.stream<index>
    dataflow.task "writer" {
      affine.for %i = 0 to 1000 {
        dataflow.stream_write %i into %s : !dataflow.stream<index>
      }
      dataflow.stream_write %c0 into %go : !dataflow.stream<index>
      dataflow.yield
    }
    dataflow.task "reader" {
      %zero = dataflow.stream_read %go : !dataflow.stream<index>
      %sum = affine.for %i = 0 to 1000 iter_args(%sofar = %zero) -> index {
        %v = dataflow.stream_read %s : !dataflow.stream<index>
        %w = arith.muli %v, %i : index
        %next = arith.addi %sofar, %w : index
        affine.yield %next : index
      }
      %v = arith.index_cast %sum : index to i32
      memref.store %v, %m[%c0] : !m
      dataflow.yield
    })")
            .outputs() == Values{{999.0 * 1000 * 1999 / 6, 2, 3, 4}});
}

static Program pingPong(const std::string &afterRelease, uint64_t seed) {
  return kernel(R"(%b = dataflow.buffer "b" : memref<1xindex>
    dataflow.task "writer" {
      affine.for %i = 0 to 4 {
        dataflow.buffer_acquire write %b : memref<1xindex>
        memref.store %i, %b[%c0] : memref<1xindex>
        dataflow.buffer_release write %b : memref<1xindex>
        )" + afterRelease +
                    R"(
      }
      dataflow.yield
    }
    dataflow.task "reader" {
      affine.for %i = 0 to 4 {
        dataflow.buffer_acquire read %b : memref<1xindex>
        %v = memref.load %b[%c0] : memref<1xindex>
        dataflow.buffer_release read %b : memref<1xindex>
        %w = arith.index_cast %v : index to i32
        affine.store %w, %m[3 - %i] : !m
      }
      dataflow.yield
    })",
                seed);
}

TEST_CASE("a ping-pong buffer hands its halves over in order") {
  CHECK(pingPong("", GENERATE(0, 1, 2)).outputs() == Values{{3, 2, 1, 0}});
}

TEST_CASE("a half cannot be touched after its release") {
  Problem problem = pingPong("memref.store %i, %b[%c0] : memref<1xindex>", 0).problem();
  CHECK(problem.kind == ProblemKind::Undefined);
  CHECK_THAT(problem.message, Contains("holds no half"));
}

/// Reads two tokens of `%m` on even iterations, and stores what `chosen` names on odd ones.
static Program guarded(const std::string &chosen) {
  return kernel(R"(%p = dataflow.port "p" %m latency 2 interval 1 outstanding 1
        : !m to !dataflow.port<vector<2xi32>>
    %q = dataflow.port "q" %m latency 2 interval 1 outstanding 2
        : !m to !dataflow.port<vector<2xi32>>
    dataflow.task "ask" {
      affine.for %i = 0 to 4 step 2 {
        dataflow.read_request %p[%i] : !dataflow.port<vector<2xi32>>
      }
      dataflow.yield
    }
    dataflow.task "square" {
      dataflow.pipeline trips [2, 2] {
      ^bb0(%i: index, %k: index, %held: vector<2xi32>):
        %even = dataflow.guard affine_set<(i, k) : (k == 0)> (%i, %k)
        %odd = dataflow.guard affine_set<(i, k) : (k - 1 >= 0)> (%i, %k)
        %read = dataflow.read_response %p if %even : !dataflow.port<vector<2xi32>>
        %v = arith.muli %held, )" +
                chosen + R"( : vector<2xi32>
        %at = arith.addi %i, %i : index
        dataflow.write_request %v into %q[%at] if %odd : !dataflow.port<vector<2xi32>>
        dataflow.write_response %q if %odd : !dataflow.port<vector<2xi32>>
        dataflow.yield %read : vector<2xi32>
      }
      dataflow.yield
    })");
}

TEST_CASE("a pipeline carries values between guarded uses of ports") {
  CHECK(guarded("%held").outputs() == Values{{1, 4, 9, 16}});
}

TEST_CASE("a read whose guard is off gives an undefined value") {
  Problem problem = guarded("%read").problem();
  CHECK(problem.kind == ProblemKind::Undefined);
  CHECK(problem.op == "dataflow.read_response");
}

TEST_CASE("itensors stream tiles in their type's order, through a padding converter") {
  CHECK(Program{R"(
    !rows = !dataflow.itensor<tensor<1x2xi32>, trips [2], steps [1], (i) -> (i, 0)>
    !columns = !dataflow.itensor<tensor<2x1xi32>, trips [3], steps [1], (j) -> (0, j)>
    !out = !dataflow.itensor<tensor<1x2xi32>, trips [3], steps [1], (i) -> (i, 0)>
    func.func @main(%x: tensor<2x2xi32>) -> tensor<3x2xi32> {
      %r = dataflow.kernel(%x) : (tensor<2x2xi32>) -> tensor<3x2xi32> {
      ^bb0(%in: !rows):
        %padded = dataflow.itensor_converter %in pad(9 : i32) low [0, 1] : !rows to !columns
        %empty = dataflow.itensor_empty : !out
        %done = dataflow.task "transpose" inits(%empty : !out) -> !out {
        ^bb0(%start: !out):
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %c3 = arith.constant 3 : index
          %all = scf.for %i = %c0 to %c3 step %c1 iter_args(%sofar = %start) -> !out {
            %column = dataflow.itensor_read %padded : !columns
            %flat = tensor.collapse_shape %column [[0, 1]] : tensor<2x1xi32> into tensor<2xi32>
            %row = tensor.expand_shape %flat [[0, 1]] output_shape [1, 2]
                : tensor<2xi32> into tensor<1x2xi32>
            %next = dataflow.itensor_write %row into %sofar : !out
            scf.yield %next : !out
          }
          dataflow.yield %all : !out
        }
        dataflow.yield %done : !out
      }
      return %r : tensor<3x2xi32>
    })",
                {{1, 2, 3, 4}}}
            .outputs() == Values{{9, 9, 1, 3, 2, 4}});
}
