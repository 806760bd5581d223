// Races, and loops that run as rows.
#include "tests/unit/interp/Programs.h"

#include "llvm/Support/FormatVariadic.h"

#include <random>

using namespace lockstep;
using namespace lockstep::testing;
using Catch::Contains;
using llvm::formatv;

/// `body` on line 4 of a parallel loop over `%i` from 0 to 16.
static Program inParallel(const std::string &kind, const std::string &body) {
  std::string head = kind == "scf.forall"        ? " (%i) in (16)"
                     : kind == "affine.parallel" ? " (%i) = (0) to (16)"
                                                 : " (%i) = (%c0) to (%c16) step (%c1)";
  return {R"(!m = memref<17x17xi32> !line = memref<17xi32, strided<[?], offset: ?>>
    func.func @main(%m: !m, %x: i32) { %c0 = arith.constant 0 : index %c1 = arith.constant 1 : index
      %c16 = arith.constant 16 : index )" +
              kind + head + " {\n" + body + "\n} return }",
          {std::vector<double>(289, 1), {2}}};
}

static const std::string column = R"(
  %s = memref.subview %m[0, %i] [17, 1] [1, 1] : !m to memref<17xi32, strided<[17], offset: ?>>
  %column = memref.cast %s : memref<17xi32, strided<[17], offset: ?>> to !line )";

TEST_CASE("a race names the loop and both accesses") {
  std::string kind = GENERATE("scf.parallel", "scf.forall", "affine.parallel");
  auto [body, first, second] = GENERATE(table<std::string, std::string, std::string>(
      {{"memref.store %x, %m[%c0, %c1] : !m", "'memref.store' at p:4:1 writes element 1 ",
        "'memref.store' at p:4:1 writes"},
       {"%j = arith.addi %i, %c1 : index %v = memref.load %m[%c0, %j] : !m\n"
        "memref.store %v, %m[%c0, %i] : !m",
        "'memref.load' at p:4:38 reads", "'memref.store' at p:5:1 writes"},
       {"%v = memref.atomic_rmw addi %x, %m[%c0, %c0] : (i32, !m) -> i32\n"
        "%w = memref.load %m[%c0, %c0] : !m",
        "'memref.load' at p:5:6 reads", "atomically updates"},
       {"scf.for %j = %c0 to %c16 step %c1 { %v = memref.load %m[%j, %c1] : !m\n"
        "%w = memref.load %m[%j, %i] : !m }\nmemref.store %x, %m[%c1, %i] : !m",
        "'memref.load' at p:4:42 reads element 18 ", "'memref.store' at p:6:1 writes"},
       {column + "%v = memref.load %m[%c0, %c16] : !m\n"
                 "linalg.fill ins(%x : i32) outs(%m : !m)",
        "'linalg.fill'", "'memref.load'"}}));
  Problem problem = inParallel(kind, body).problem();
  CHECK(problem.kind == ProblemKind::Race);
  CHECK(problem.op == kind);
  CHECK_THAT(problem.message, Contains(first) && Contains(second));
}

TEST_CASE("iterations that only read together, or interleave, do not race") {
  std::string kind = GENERATE("scf.parallel", "scf.forall", "affine.parallel");
  auto [body, corner] = GENERATE(table<std::string, double>(
      {{"%v = memref.load %m[%c16, %c16] : !m memref.store %x, %m[%c0, %i] : !m", 2},
       {"%v = memref.atomic_rmw addi %x, %m[%c0, %c0] : (i32, !m) -> i32", 33},
       {column + "linalg.add ins(%column, %column : !line, !line) outs(%column : !line)", 2},
       {column + "%v = vector.broadcast %x : i32 to vector<17xi32>\n"
                 "vector.transfer_write %v, %column[%c0] : vector<17xi32>, !line",
        2},
       {column + R"(%own = memref.alloca() : memref<17xi32>
          scf.forall (%j) in (17) { memref.store %x, %own[%j] : memref<17xi32> }
          scf.forall (%j) in (17) { %v = memref.load %own[%c0] : memref<17xi32>
                                    memref.store %v, %column[%j] : !line })",
        2}}));
  CHECK(inParallel(kind, body).outputs()[0][0] == corner);
}

TEST_CASE("slices that a forall inserts must not overlap") {
  auto program = [](int step) {
    return Program{
        formatv(R"(func.func @main(%t: tensor<6xi8>, %two: tensor<2xi8>) -> tensor<6xi8> {{
      %r = scf.forall (%i) = (0) to (4) step ({0}) shared_outs(%out = %t) -> tensor<6xi8> {{
        scf.forall.in_parallel {{
          tensor.parallel_insert_slice %two into %out[%i] [2] [1] : tensor<2xi8> into tensor<6xi8>
        }
      }
      return %r : tensor<6xi8> })",
                step),
        {{0, 0, 0, 0, 0, 0}, {1, 2}}};
  };
  CHECK(program(3).outputs() == Values{{1, 2, 0, 1, 2, 0}});
  CHECK(program(1).problem().kind == ProblemKind::Race);
}

TEST_CASE("random loop nests give the same as rows and as branches") {
  std::mt19937 random(GENERATE(range(0, 150)));
  auto pick = [&](std::vector<std::string> choices) { return choices[random() % choices.size()]; };
  auto place = [&] {
    return pick({"%i, %j", "%i, %j", "%j, %i", "%i + 1, %j", "%i, 39 - %j", "%i, %j + %k", "%k, %j",
                 "%i, %k", "%i, %j floordiv 2", "%i + %j, %j", "3, %j", "%i, %i"});
  };
  std::string written = place();
  std::string text = formatv(
      R"(!m = memref<42x42xf32>
    func.func @main(%a: !m, %b: !m) {{
      %alias = memref.assume_alignment %b, 4 : !m
      %half = arith.constant 0.5 : f32
      affine.for %i = {0} {{
        affine.for %j = {1} {{
          %r:2 = affine.for %k = 0 to {2} iter_args(%p = %half, %q = %half) -> (f32, f32) {{
            %x = affine.load {3}[{4}] : !m
            %y = affine.load %b[{5}] : !m
            %n = arith.subi %i, %j : index
            %w = arith.index_cast %n : index to i32
            %z = arith.sitofp %w : i32 to f32
            %product = arith.mulf %x, {6} : f32
            %sum = arith.addf %y, %product : f32
            affine.store %sum, %b[{7}] : !m
            affine.yield %sum, %p : f32, f32
          }
          {8}
        }
      }
      return
    })",
      pick({"0 to 19", "1 to 20 step 3"}), pick({"0 to 21", "2 to 9 step 2"}), pick({"1", "3"}),
      pick({"%a", "%a", "%a", "%alias"}), place(), random() % 4 ? written : place(),
      pick({"%z", "%q", "%half"}), written, pick({"", "affine.store %r#1, %a[%i, %j] : !m"}));
  CAPTURE(text);
  Program program{text, {noise(42L * 42), noise(42L * 42)}, pick({"", "lower-affine"})};
  Values asRows = program.outputs();
  program.passes = "lower-affine,convert-scf-to-cf";
  CHECK(asRows == program.outputs());
}

TEST_CASE("loops that run as rows still report at the guilty op") {
  auto [body, op, message] = GENERATE(table<std::string, std::string, std::string>(
      {{"%v = affine.load %m[%i + 1] : !m", "affine.load", "out of bounds: index 40"},
       {"%x = affine.load %m[%i] : !m %v = arith.divsi %x, %x : i32", "arith.divsi", "by zero"},
       {"%v = affine.load %empty[39 - %i] : !m", "memref.alloc", "element [0] of output 1"}}));
  Problem problem = Program{R"(!m = memref<40xi32>
    func.func @main(%m: !m, %out: !m) {
      %empty = memref.alloc() : !m
      affine.for %i = 0 to 40 { )" +
                                body + "\naffine.store %v, %out[%i] : !m }\nreturn }",
                            {std::vector<double>(40), std::vector<double>(40)}}
                        .problem();
  CHECK(problem.op == op);
  CHECK_THAT(problem.message, Contains(message));
}

TEST_CASE("random structured ops give the same as rows and as branches") {
  std::mt19937 random(GENERATE(range(0, 300)));
  auto pick = [&](std::vector<std::string> choices) { return choices[random() % choices.size()]; };
  std::array<int64_t, 4> trips{};
  do {
    for (int64_t &count : trips)
      count = std::array{1, 2, 3, 7, 45, 130, 1100}[random() % 7];
  } while (trips[0] * trips[1] * trips[2] * trips[3] > 20000);
  std::string element = pick({"f32", "f16", "bf16", "i16"});
  std::string text;
  std::string maps;
  Values inputs;
  // The first operand is there to give every loop its size.
  for (std::string name : {"all", "a", "b", "c"}) {
    std::vector<int> loops{0, 1, 2, 3};
    llvm::shuffle(loops.begin(), loops.end(), random);
    loops.resize(name == "all" ? 4 : random() % 4);
    std::string shape;
    std::string indices;
    int64_t count = 1;
    for (int loop : loops) {
      shape += std::to_string(trips[loop]) + "x";
      indices += (indices.empty() ? "d" : ", d") + std::to_string(loop);
      count *= trips[loop];
    }
    text += formatv("!{0} = memref<{1}{2}>\n", name, shape, element);
    maps += formatv("{0}affine_map<(d0, d1, d2, d3) -> ({1})>", maps.empty() ? "" : ", ", indices);
    inputs.push_back(noise(count));
    for (double &value : inputs.back())
      value *= element == "i16" ? 99 : 0.25;
  }
  bool isFloat = element != "i16";
  text += formatv(R"(func.func @main(%all: !all, %a: !a, %b: !b, %c: !c) {{
      linalg.generic {{indexing_maps = [{0}],
                      iterator_types = ["reduction", "reduction", "reduction", "reduction"]}
          ins(%all, %a, %b : !all, !a, !b) outs(%c : !c) {{
      ^bb0(%w: {1}, %x: {1}, %y: {1}, %z: {1}):
        %i = linalg.index {3} : index
        %low = arith.index_cast %i : index to i2
        %n = arith.{4} %low : i2 to {1}
        %d = arith.sub{2} %x, {5} : {1}
        %p = arith.mul{2} {6}, %y : {1}
        %s = arith.add{2} %p, {7} : {1}
        linalg.yield %s : {1}
      }
      return
    })",
                  maps, element, isFloat ? "f" : "i", random() % 4, isFloat ? "sitofp" : "extsi",
                  pick({"%n", "%y", "%w"}), pick({"%x", "%d", "%d"}), pick({"%z", "%z", "%n"}));
  CAPTURE(text);
  Values asRows = Program{text, inputs}.outputs();
  CHECK(asRows == Program{text, inputs, "convert-linalg-to-loops,convert-scf-to-cf"}.outputs());
}
