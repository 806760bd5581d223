// What the runners make of code that does not come back.
#include "sim/Runner.h"
#include "golden/Context.h"
#include "semantics/ir/Files.h"
#include "semantics/ir/Manifest.h"

#include <catch2/catch.hpp>

using namespace lockstep;

TEST_CASE("a crash or a hang in compiled code is a problem, and no more", "[cpu]") {
  const char *path = GENERATE("x86", "aarch64");
  auto [body, kind] = GENERATE(std::pair("*(volatile int *)0 = 0;", ProblemKind::Crash),
                               std::pair("__builtin_abort();", ProblemKind::Crash),
                               std::pair("return 0;", ProblemKind::Crash),
                               std::pair("for (;;) {}", ProblemKind::Limit));
  CAPTURE(path, body);
  ScratchFolder folder = llvm::cantFail(ScratchFolder::create());
  Manifest manifest{.target = path,
                    .details = llvm::json::Object{{"driver", "driver.c"}, {"object", "program.c"}}};
  llvm::cantFail(manifest.write(folder.path()));
  llvm::cantFail(
      writeFile(joinPath(folder.path(), "driver.c"), std::string("int main(void) {") + body + "}"));
  llvm::cantFail(writeFile(joinPath(folder.path(), "program.c"), ""));

  auto context = createContext();
  auto executable = findRunner(path)->load(folder.path(), context.get(), {});
  if (!executable)
    FAIL(llvm::toString(executable.takeError()));
  auto patience = std::chrono::milliseconds(kind == ProblemKind::Limit ? 100 : 60'000);
  auto result = (*executable)->run({}, 1, std::chrono::steady_clock::now() + patience);
  REQUIRE(!result);
  CHECK(takeProblem(result.takeError()).kind == kind);
}
