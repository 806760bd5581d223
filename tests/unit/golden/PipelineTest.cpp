#include "golden/judge/Pipeline.h"

#include <catch2/catch.hpp>

using namespace lockstep;

static std::vector<std::string> split(llvm::StringRef pipeline) {
  std::vector<std::string> texts;
  for (const Step &step : llvm::cantFail(splitPipeline(pipeline)))
    texts.push_back(step.pipeline);
  return texts;
}

TEST_CASE("a pipeline splits into passes that keep their nesting and options") {
  CHECK(split("builtin.module(a, func.func(b{x=1,2 y=\"),\"}, c), d)") ==
        std::vector<std::string>{"a", "func.func(b{x=1,2 y=\"),\"})", "func.func(c)", "d"});
  CHECK(split("builtin.module(a),b") == std::vector<std::string>{"builtin.module(a)", "b"});
  CHECK(llvm::errorToBool(splitPipeline(" ").takeError()));
}
