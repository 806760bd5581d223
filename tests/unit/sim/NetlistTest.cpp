#include "sim/synthesis/Netlist.h"

#include <catch2/catch.hpp>

using namespace lockstep;
namespace json = llvm::json;

namespace {

using Pins = std::map<std::string, std::vector<int>>;

json::Value cell(const char *type, const Pins &inputs, const Pins &outputs) {
  json::Object connections;
  json::Object directions;
  for (const Pins *pins : {&inputs, &outputs})
    for (const auto &[port, bits] : *pins) {
      connections[port] = json::Array(bits);
      directions[port] = pins == &inputs ? "input" : "output";
    }
  return json::Object{{"type", type},
                      {"connections", std::move(connections)},
                      {"port_directions", std::move(directions)}};
}

json::Value lut(int from, int to) { return cell("LUT2", {{"I0", {from}}}, {{"O", {to}}}); }
json::Value flipFlop(int from, int to) { return cell("FDRE", {{"D", {from}}}, {{"Q", {to}}}); }
json::Value bit(int number) { return json::Object{{"bits", json::Array{number}}}; }

/// Net 2 is `first`, and 9 `last`. Module `lane` is two LUTs from `a` to `y`.
llvm::Expected<SynthesizedKernel> measure(json::Object cells) {
  json::Object lane{{"ports", json::Object{{"a", bit(2)}, {"y", bit(4)}}},
                    {"cells", json::Object{{"one", lut(2, 3)}, {"two", lut(3, 4)}}}};
  json::Object top{{"cells", std::move(cells)},
                   {"netnames", json::Object{{"first", bit(2)}, {"last", bit(9)}}}};
  json::Object modules{{"top", std::move(top)}, {"lane", std::move(lane)}};
  return measureNetlist(json::Object{{"modules", std::move(modules)}}, "top");
}

} // namespace

TEST_CASE("a path runs through instances and DSP blocks, and ends at a register") {
  SynthesizedKernel kernel = llvm::cantFail(measure(json::Object{
      {"source", flipFlop(10, 2)},
      {"u0", cell("lane", {{"a", {2}}}, {{"y", {3}}})},
      {"u1", cell("lane", {{"a", {3}}}, {{"y", {4}}})},
      {"product", cell("DSP48E2", {{"A", {4}}}, {{"P", {5, 6}}})},
      {"sink", flipFlop(6, 9)},
      {"back", lut(9, 10)},
  }));
  CHECK(kernel.deepest.levels == 2 + 2 + 6);
  CHECK(kernel.deepest.from == "first");
  CHECK(kernel.deepest.to == "last");
  CHECK(kernel.resources.lut == 5);
  CHECK(kernel.resources.ff == 2);
  CHECK(kernel.resources.dsp == 1);
  REQUIRE(kernel.cells.size() == 1);
  CHECK(kernel.cells[0].copies == 2);
}

TEST_CASE("no path starts at a constant") {
  SynthesizedKernel kernel = llvm::cantFail(measure(json::Object{
      {"source", flipFlop(9, 2)},
      {"gate", cell("LUT2", {{"I0", {2}}, {"I1", {0}}}, {{"O", {3}}})},
      {"product", cell("DSP48E2", {{"A", {3}}, {"B", {0}}}, {{"P", {4}}})},
      {"sink", flipFlop(4, 9)},
  }));
  CHECK(kernel.deepest.from == "first");
}

TEST_CASE("a LUT memory is read through its address, and written at the clock") {
  auto levels = [](int address, int data) {
    return llvm::cantFail(measure(json::Object{
                              {"deep", cell("lane", {{"a", {2}}}, {{"y", {3}}})},
                              {"ram", cell("RAM32M16", {{"ADDRA", {address}}, {"DIA", {data}}},
                                           {{"DOA", {4, 5}}})},
                              {"sink", flipFlop(5, 9)}}))
        .deepest.levels;
  };
  CHECK(levels(3, 2) == 3);
  CHECK(levels(2, 3) == 2);
}

TEST_CASE("a loop of logic and an unknown part are refused") {
  using Catch::Contains;
  CHECK_THAT(llvm::toString(measure(json::Object{{"a", lut(2, 3)}, {"b", lut(3, 2)}}).takeError()),
             Contains("has a loop"));
  CHECK_THAT(
      llvm::toString(measure(json::Object{{"a", cell("$mul", {{"A", {2}}}, {})}}).takeError()),
      Contains("'$mul'"));
}
