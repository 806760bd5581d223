#include "golden/passes/DumpLog.h"

#include <catch2/catch.hpp>

using namespace lockstep;

static Dump scanOne(const std::string &text) {
  DumpLog log;
  log.scan(text, "log");
  REQUIRE(log.dumps.size() == 1);
  return log.dumps.front();
}

TEST_CASE("a dump's header names its pass in every style") {
  auto passIn = [](const std::string &header) { return scanOne(header + "\nmodule {\n}\n").pass; };
  CHECK(passIn("// -----// IR Dump After CSE (cse) //----- //") == "cse");
  CHECK(passIn("// -----// IR Dump Before CSE (cse) ('func.func' operation: @f) //----- //") ==
        "cse");
  CHECK(passIn("// -----// IR Dump After CSEPass: cse{a=1 b=(2)} //----- //") == "cse");
  CHECK(passIn("// -----// IR Dump After CSE //----- //") == "CSE");
  CHECK(passIn("// -----// IR Dump After (anonymous namespace)::Mine (mine) //----- //") == "mine");
  CHECK(passIn("// -----// IR Dump After my::Pass () //----- //") == "my::Pass");
  CHECK(passIn("// *** IR Dump After Canonicalizer *** ('func' operation: @f)") == "Canonicalizer");
  CHECK(passIn("*** IR Dump After Canonicalizer Failed ***") == "Canonicalizer");
  CHECK(passIn("no newline// -----// IR Dump After CSE (cse) //----- //") == "cse");
  CHECK(scanOne("// -----// IR Dump After CSE Failed (cse) //----- //\n").failed);
}

TEST_CASE("a dump ends with its op, whatever its strings hold") {
  Dump dump = scanOne("chatter\n"
                      "; *** IR Dump After InstCombinePass on f ***\n"
                      "// -----// IR Dump After CSE (cse) //----- //\n"
                      "\"func.func\"() ({\n"
                      "  \"a.b\"() {text = \"}\\\"}\"} : () -> ()\n"
                      "}) {sym_name = \"f\"} : () -> ()\n"
                      "more chatter {\n");
  CHECK(dump.op == "func.func");
  CHECK(dump.symbol == "f");
  CHECK(dump.place.line == 4);
  CHECK(llvm::count(dump.text, '\n') == 3);
}

TEST_CASE("the module that a diagnostic shows is not the compiler's output") {
  scanOne("// -----// IR Dump After CSE (cse) //----- //\n"
          "module {\n}\n\n"
          "a.mlir:0:0: note: see current operation: \n"
          "\"builtin.module\"() ({\n}) : () -> ()\n");
}
