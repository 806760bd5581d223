#include "golden/fuzz/Generator.h"

#include "golden/Context.h"
#include "golden/Elements.h"
#include "golden/cases/Inputs.h"
#include "semantics/interp/Interpreter.h"

#include "mlir/Parser/Parser.h"
#include "llvm/Support/xxhash.h"

#include <catch2/catch.hpp>

#include <random>
#include <set>

using namespace lockstep;
using namespace mlir;

static MLIRContext &context() {
  static std::unique_ptr<MLIRContext> shared = createContext();
  return *shared;
}

static OwningOpRef<ModuleOp> parse(const GeneratedProgram &program) {
  auto module = parseSourceString<ModuleOp>(program.text, &context());
  REQUIRE(module);
  return module;
}

static SmallVector<RankedTensorType> inputTypes(ModuleOp module) {
  return llvm::cantFail(signatureOf(llvm::cantFail(findEntry(module, "")))).inputs;
}

static std::vector<Tensor> run(ModuleOp module, ArrayRef<Tensor> inputs) {
  auto outputs = interpret(module, inputs, {});
  if (!outputs)
    FAIL(llvm::toString(outputs.takeError()));
  return *outputs;
}

TEST_CASE("generator: a seed fixes the program") {
  CHECK(llvm::xxh3_64bits(generateProgram({.seed = 7}).text) == 0x3bb37d8f13daadc6);
  CHECK(generateProgram({.seed = 7}).text != generateProgram({.seed = 8}).text);
}

TEST_CASE("generator: every op is counted and reaches a result") {
  for (uint64_t seed = 0; seed < 60; ++seed) {
    int wanted = 1 + static_cast<int>(seed);
    GeneratedProgram program = generateProgram({.seed = seed, .minOps = wanted, .maxOps = wanted});
    INFO(program.text);
    OwningOpRef<ModuleOp> module = parse(program);
    int found = 0;
    for (Operation &op : (*module->getOps<func::FuncOp>().begin()).front().without_terminator()) {
      found += isa<arith::ConstantOp, tensor::EmptyOp, linalg::FillOp>(op) ? 0 : 1;
      CHECK_FALSE(op.use_empty());
    }
    CHECK(found == wanted);
    CHECK(program.mix.opCount() == wanted);
  }
}

TEST_CASE("generator: the mix has every kind and keeps to the chosen types") {
  auto mixOf = [](ProgramTypes types) {
    ProgramMix mix;
    for (uint64_t seed = 0; seed < 60; ++seed)
      mix += generateProgram({.seed = seed, .types = types}).mix;
    return mix;
  };
  using Names = std::vector<std::string>;
  auto names = [](const std::map<std::string, int> &counts) {
    auto keys = llvm::make_first_range(counts);
    return Names(keys.begin(), keys.end());
  };
  CHECK(names(mixOf(ProgramTypes::Integer).types) == Names{"i16", "i32", "i8"});
  CHECK(names(mixOf(ProgramTypes::Float).types) == Names{"bf16", "f16", "f32", "f64"});
  ProgramMix mixed = mixOf(ProgramTypes::Mixed);
  CHECK(mixed.types.size() == 7);
  CHECK(mixed.forks > 60);
  CHECK(names(mixed.ops) == Names{"broadcast", "cast", "concat", "contraction", "convolution",
                                  "elementwise", "gather", "grouped convolution", "math",
                                  "normalization", "pack", "pad", "pooling", "reduction", "reshape",
                                  "slice", "transpose"});
}

TEST_CASE("generator: programs are defined on random bits") {
  std::mt19937_64 engine(1);
  for (uint64_t seed = 0; seed < 150; ++seed) {
    GeneratedProgram program = generateProgram({.seed = seed});
    INFO(program.text);
    OwningOpRef<ModuleOp> module = parse(program);
    std::vector<Tensor> inputs;
    for (RankedTensorType type : inputTypes(*module))
      for (uint8_t &byte : inputs.emplace_back(type).mutableBytes())
        byte = engine() % 2 == 0 ? engine() : std::array{0, 0x80, 0xff, 0xff}[engine() % 4];
    run(*module, inputs);
  }
}

TEST_CASE("generator: deep programs stay finite and varied") {
  int outputs = 0, finite = 0, varied = 0;
  for (uint64_t seed = 0; seed < 150; ++seed) {
    OwningOpRef<ModuleOp> module = parse(generateProgram({.seed = seed, .minOps = 40}));
    auto types = inputTypes(*module);
    auto inputs = llvm::cantFail(
        InputGenerator::create(types, std::vector<std::optional<Tensor>>(types.size()), {}));
    for (const Tensor &output : run(*module, inputs.generate(0))) {
      std::set<uint64_t> values;
      bool allFinite = true;
      for (int64_t position = 0; position < output.size(); ++position) {
        values.insert(output.bits(position).getZExtValue());
        allFinite &= !holdsFloats(output) || std::isfinite(floatAt(output, position));
      }
      ++outputs;
      finite += allFinite ? 1 : 0;
      varied += std::ssize(values) >= std::min<int64_t>(8, output.size() / 3) ? 1 : 0;
    }
  }
  CHECK(finite == outputs);
  CHECK(varied * 100 >= outputs * 95);
}
