// Writes docs/ops.md, by trying a small program for each op on each path. The lit test
// interp/ops-table.test runs this.
#include "compiler/Target.h"
#include "golden/Context.h"
#include "semantics/interp/Interpreter.h"
#include "semantics/ir/Isolated.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Support/DebugStringHelper.h"
#include "llvm/Support/FormatVariadic.h"

#include <catch2/catch.hpp>
#include <fstream>
#include <regex>

using namespace lockstep;
using namespace mlir;
using llvm::formatv;

namespace {

/// One program, with f32 elements and with i32 elements. Either is null if that does not verify.
struct Probe {
  OwningOpRef<ModuleOp> onFloats, onIntegers;
};

/// What became of the probes that hold an op.
struct Support {
  bool triedFloats = false, takesFloats = false, takesIntegers = false;
};

std::string replaced(const std::string &text, const std::string &pattern, const std::string &by) {
  return std::regex_replace(text, std::regex(pattern), by);
}

class Prober {
public:
  Prober() : quiet(context.get(), [](Diagnostic &) { return success(); }) {
    context->loadAllAvailableDialects();
  }

  /// A line of probes.txt.
  void addWritten(StringRef line) {
    auto [type, code] = line.split(" | ");
    std::vector<std::string> arguments;
    for (StringRef each :
         {"%x: !e", "%i: index", "%b: i1", "%t: !t", "%m: !m", "%v: !v", "%k: !k", "%n: !n"})
      if (std::regex_search(code.str(), std::regex(each.take_front(2).str() + "\\b")))
        arguments.push_back(each.str());
    std::string text = formatv(R"(!t = tensor<4x4x!e> !m = memref<4x4x!e> !v = vector<4x!e>
      !k = vector<4xi1> !n = vector<4xindex>
      func.func @main({0}) -> {1} {{ {2}
        return %r : {1} })",
                               llvm::join(arguments, ", "), type, code);
    if (code.contains("@same"))
      text += "func.func private @same(%t: !t) -> !t { return %t : !t }"
              "func.func private @same_scalar(%x: !e) -> !e { return %x : !e }";
    if (code.contains("@sixteen"))
      text += "memref.global constant @sixteen : memref<1xindex> = dense<16>";
    auto with = [&](const char *element, const char *zero, const char *add) {
      return parse(replaced(replaced(replaced(text, "!e", element), "ZERO", zero), "addF", add));
    };
    CAPTURE(line.str());
    REQUIRE(add({with("f32", "0.0", "addf"), with("i32", "0", "addi")}));
  }

  /// Tries signatures until the op verifies, as the body of a `linalg.map`.
  void addElementwise(StringRef name) {
    for (StringRef signature :
         {"f32,f32:f32",     "f32:f32",        "f32,f32,f32:f32",  "f32:f64",        "f64:f32",
          "f32:i32",         "f32:i1",         "f32,f32:i1",       "f32,i32:f32",    "f32:f32,f32",
          "f16,f32:f32",     "f32,f32:f16",    "i32,i32:i32",      "i32:i32",        "i8:i32",
          "i32:i8",          "i32:f32",        "i32,i32:i1",       "i1,i32,i32:i32", "i32:index",
          "i32,i32:i32,i32", "i32,i32:i32,i1", "index,index:index"}) {
      auto [operands, results] = signature.split(':');
      std::vector<std::string> names, tensors, parameters, scalars;
      for (StringRef type : llvm::split(operands, ',')) {
        names.push_back("%a" + std::to_string(names.size()));
        tensors.push_back(formatv("tensor<4x{0}>", type));
        parameters.push_back(names.back() + ": " + tensors.back());
        scalars.push_back(formatv("%s{0}: {1}", scalars.size(), type));
      }
      std::string list = llvm::join(names, ", ");
      StringRef first = results.split(',').first;
      std::string text = formatv(
          R"(func.func @main({0}) -> tensor<4x{1}> {{
        %e = tensor.empty() : tensor<4x{1}>
        %r = linalg.map ins({2} : {3}) outs(%e : tensor<4x{1}>) ({4}, %out: {1}) {{
          %y:{5} = "{6}"({7}) {8} : ({9}) -> ({10})
          linalg.yield %y#0 : {1} }
        return %r : tensor<4x{1}> })",
          llvm::join(parameters, ", "), first, list, llvm::join(tensors, ", "),
          llvm::join(scalars, ", "), results.count(',') + 1, name, replaced(list, "%a", "%s"),
          name.contains(".cmp") ? "{predicate = 2}" : "", operands, results);
      if (add({parse(text)}))
        return;
    }
  }

  /// Tries ranks until the op verifies, then gives each loop two trips.
  void addStructured(StringRef name) {
    auto parseWith = [&](ArrayRef<std::string> shapes, StringRef element) {
      std::vector<std::string> types, parameters, names;
      for (const std::string &shape : shapes) {
        types.push_back(shape == "scalar" ? "i32"
                                          : formatv("tensor<{0}{1}>", shape, element).str());
        names.push_back(shape == "scalar" ? "%zero" : "%a" + std::to_string(names.size()));
        if (shape != "scalar")
          parameters.push_back(names.back() + ": " + types.back());
      }
      return parse(formatv("func.func @main({0}) -> {1} {{ %zero = arith.constant 3 : i32 "
                           "%r = {2} ins({3} : {4}) outs({5} : {1}) "
                           "-> {1} return %r : {1} }",
                           llvm::join(parameters, ", "), types.back(), name,
                           llvm::join(ArrayRef(names).drop_back(), ", "),
                           llvm::join(ArrayRef(types).drop_back(), ", "), names.back()));
    };
    bool isQuantized = name.ends_with("_q") || name.contains("quantized");
    StringRef element = name.contains("unsigned") || isQuantized ? "i32" : "f32";
    // In base 6: the ranks of the first input, of the second (with 0 for none) and of the output.
    for (int code = 0; code < 6 * 6 * 7; ++code) {
      std::vector<std::string> shapes;
      for (int rank : {code % 6, code / 6 % 6, code / 36})
        shapes.push_back(replaced(std::string(rank, '?'), "[?]", "?x"));
      if (isQuantized)
        shapes.insert(shapes.begin() + 2, 2, "scalar");
      if (shapes[1].empty())
        shapes.erase(shapes.begin() + 1);
      OwningOpRef<ModuleOp> found = shapes[0].empty() ? nullptr : parseWith(shapes, element);
      if (!found)
        continue;
      found->walk([&](linalg::LinalgOp op) {
        for (auto [shape, map] : llvm::zip(shapes, op.getIndexingMapsArray())) {
          shape = shape == "scalar" ? shape : "";
          if (map.getNumResults())
            for (int64_t last : map.compose(SmallVector<int64_t>(op.getNumLoops(), 1)))
              shape += std::to_string(last + 1) + "x";
        }
      });
      // Functions of floats have no integer form.
      bool takesIntegers = true;
      found->walk([&](Operation *op) {
        takesIntegers &= op->getDialect()->getNamespace() != "math" && !isa<arith::NegFOp>(op);
      });
      add({element == "f32" ? parseWith(shapes, "f32") : nullptr,
           takesIntegers && name != "linalg.reciprocal" ? parseWith(shapes, "i32") : nullptr});
      return;
    }
  }

  bool hasProbe(StringRef name) const { return support.contains(name.str()); }

  std::string cellOf(StringRef name, StringRef path) {
    Support known = support[name.str()][path.str()];
    if (known.takesFloats || (known.takesIntegers && !known.triedFloats))
      return "yes";
    return known.takesIntegers ? "integers" : "no";
  }

  const std::unique_ptr<MLIRContext> context = createContext();

private:
  OwningOpRef<ModuleOp> parse(const std::string &text) {
    return parseSourceString<ModuleOp>(text, context.get());
  }

  static bool interprets(ModuleOp module) {
    std::vector<Tensor> zeros;
    for (RankedTensorType type :
         llvm::cantFail(signatureOf(llvm::cantFail(findEntry(module, "")))).inputs)
      zeros.emplace_back(type);
    auto outputs = interpret(module, zeros, {.maxSteps = 10000});
    return outputs || takeProblem(outputs.takeError()).kind != ProblemKind::Unsupported;
  }

  static bool compiles(ModuleOp module, const Target &target) {
    llvm::Expected<std::string> refusal = runIsolated(
        [&]() -> std::string {
          llvm::Expected<std::vector<Step>> steps = target.steps(module, {});
          if (!steps)
            return llvm::toString(steps.takeError());
          for (const Step &step : *steps)
            if (llvm::Error error = runStep(module, step))
              return llvm::toString(std::move(error));
          return "";
        },
        {});
    if (!refusal) {
      WARN(target.name().str() << ": " << llvm::toString(refusal.takeError()) << "\n"
                               << debugString(module));
      return false;
    }
    return refusal->empty();
  }

  /// An op is supported as far as the best probe that holds it.
  bool add(const Probe &probe) {
    if (!probe.onFloats && !probe.onIntegers)
      return false;
    auto record = [&](StringRef path, function_ref<bool(ModuleOp)> takes) {
      for (ModuleOp module : {*probe.onFloats, *probe.onIntegers}) {
        if (!module)
          continue;
        bool isTaken = takes(module);
        bool hasFloats = std::regex_search(debugString(module), std::regex("f(16|32|64)"));
        module.walk([&](Operation *op) {
          // What a named op holds is not the user's to write.
          Operation *parent = op->getParentOp();
          if (isa_and_present<linalg::LinalgOp>(parent) &&
              !isa<linalg::MapOp, linalg::GenericOp>(parent))
            return;
          Support &known = support[op->getName().getStringRef().str()][path.str()];
          known.triedFloats |= hasFloats;
          (hasFloats ? known.takesFloats : known.takesIntegers) |= isTaken;
        });
        if (isTaken)
          return;
      }
    };
    record("interp", interprets);
    for (const Target *target : allTargets())
      record(target->name(), [&](ModuleOp module) { return compiles(module, *target); });
    return true;
  }

  ScopedDiagnosticHandler quiet;
  std::map<std::string, std::map<std::string, Support>> support;
};

struct Level {
  const char *name;
  std::vector<StringRef> dialects;
};

} // namespace

static const char *const introduction = R"(# Ops by level and path

This page is generated. `tests/lit/interp/ops-table.test` writes it anew and fails if it differs.

Each op is tried in a small static program: the interpreter runs it, and each target takes it through
all of its passes. *yes* means that this worked, with f32 elements where the op takes them, and
*integers* that it worked only with i32. A target may still refuse other shapes, types or
surroundings, and says why when it does. [semantics.md](semantics.md) says what the ops mean.
)";

static std::vector<StringRef> namesIn(MLIRContext &context, StringRef dialect) {
  std::vector<StringRef> names;
  for (RegisteredOperationName name : context.getRegisteredOperations())
    if (name.getDialectNamespace() == dialect)
      names.push_back(name.getStringRef());
  REQUIRE(!names.empty());
  llvm::sort(names);
  return names;
}

static std::string listed(ArrayRef<StringRef> names) {
  return llvm::join(
      llvm::map_range(names,
                      [](StringRef name) { return "`" + name.split('.').second.str() + "`"; }),
      ", ");
}

TEST_CASE("the table of ops is written", "[.ops-table]") {
  const std::vector<Level> levels{{"Scalars", {"arith", "math", "index", "ub"}},
                                  {"Tensors", {"tensor", "linalg", "quant"}},
                                  {"Control", {"func", "cf", "scf", "affine"}},
                                  {"Buffers", {"bufferization", "memref"}},
                                  {"Vectors", {"vector"}}};
  REQUIRE((std::getenv("PROBES") && std::getenv("TABLE")));
  Prober prober;
  MLIRContext &context = *prober.context;
  std::ifstream probes(std::getenv("PROBES"));
  for (std::string line; std::getline(probes, line);)
    if (!line.starts_with('#'))
      prober.addWritten(line);
  for (StringRef name : namesIn(context, "linalg"))
    if (!prober.hasProbe(name))
      prober.addStructured(name);
  for (StringRef dialect : {"arith", "math", "index"})
    for (StringRef name : namesIn(context, dialect))
      prober.addElementwise(name);

  std::vector<StringRef> paths{"interp"};
  for (const Target *target : allTargets())
    paths.push_back(target->name());
  std::ofstream table(std::getenv("TABLE"));
  table << introduction;
  for (const Level &level : levels) {
    table << "\n## " << level.name << "\n\n| Dialect | Ops | " << llvm::join(paths, " | ")
          << " |\n|---|---|" << replaced(std::string(paths.size(), '|'), "[|]", "---|") << "\n";
    for (StringRef dialect : level.dialects) {
      std::map<std::string, std::vector<StringRef>, std::greater<>> groups;
      for (StringRef name : namesIn(context, dialect)) {
        CAPTURE(name.str());
        CHECK(prober.hasProbe(name));
        auto cell = [&](StringRef path) { return prober.cellOf(name, path); };
        groups[llvm::join(llvm::map_range(paths, cell), " | ")].push_back(name);
      }
      for (const auto &[cells, names] : groups)
        table << "| " << dialect.str() << " | " << listed(names) << " | " << cells << " |\n";
    }
  }
  table << "\n## TOSA and lowered programs\n\nThese come from the interpreter's own table of ops. "
           "LLVM's coroutine and vector-predicated\n"
           "intrinsics are not interpreted, and not listed.\n\n"
           "| Dialect | Ops | interp |\n|---|---|---|\n";
  for (StringRef dialect : {"tosa", "dataflow", "gpu", "nvgpu", "llvm"}) {
    std::array<std::vector<StringRef>, 2> groups;
    for (StringRef name : namesIn(context, dialect))
      if (!name.contains(".vp.") && !name.contains(".coro."))
        groups[!isInterpreted(OperationName(name, &context))].push_back(name);
    for (auto [names, cell] : llvm::zip(groups, std::array{"yes", "no"}))
      if (!names.empty())
        table << "| " << dialect.str() << " | " << listed(names) << " | " << cell << " |\n";
  }
}
