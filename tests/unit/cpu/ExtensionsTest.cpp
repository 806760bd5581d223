#include "golden/Commands.h"
#include "semantics/ir/Files.h"

#include "llvm/IR/IRBuilder.h"

#include <catch2/catch.hpp>

using namespace lockstep;

TEST_CASE("a call builder emits a function's body, and a hook sees it") {
  std::string path = GENERATE("aarch64", "cuda");
  ScratchFolder scratch = llvm::cantFail(ScratchFolder::create());
  std::string program = joinPath(scratch.path(), "program.mlir");
  llvm::cantFail(writeFile(program, R"(func.func private @triple(i32) -> i32
    func.func @main(%x: i32) -> i32 {
      %y = call @triple(%x) : (i32) -> i32
      return %y : i32
    })"));

  Options options;
  options.paths = {path};
  options.ranges = {"0=14:14"};
  options.extensions.callBuilders.push_back(
      {"triple", [](llvm::IRBuilderBase &builder, llvm::ArrayRef<llvm::Value *> arguments) {
         return builder.CreateMul(arguments[0], builder.getInt32(3));
       }});
  std::string seen;
  options.extensions.hooks.push_back({"llvm", [&](std::string &code) {
                                        seen = code;
                                        return llvm::Error::success();
                                      }});
  Report report = runProgram(program, options);
  INFO((report.problems.empty() ? "" : report.problems.front().message));
  REQUIRE(report.outputs.size() == 1);
  CHECK_THAT(report.outputs[0], Catch::EndsWith("= 42"));
  CHECK_THAT(seen, Catch::Contains("@triple"));
}
