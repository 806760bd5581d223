#include "golden/passes/Vetting.h"

#include <catch2/catch.hpp>

using namespace lockstep;

TEST_CASE("a case may name passes that keep to the IR") {
  for (const char *pipeline :
       {"builtin.module(cse, func.func(affine-loop-tile{tile-sizes=4,8}))",
        "one-shot-bufferize{ bufferize-function-boundaries unknown-type-conversion=\"identity\" }",
        "inline{default-pipeline='cse,canonicalize{top-down=false}'}",
        "inline{op-pipelines=func.func(cse)}", "inline{default-pipeline=''}",
        "my-own{factor=2.5 sizes=1,2 fast=true}"})
    CHECK(objectionTo(pipeline).empty());
}

TEST_CASE("a case may not name one that could reach outside") {
  for (const char *pipeline :
       {"snapshot-op-locations", "func.func( snapshot-op-locations {tag=a})",
        "gpu-module-to-binary", "transform-preload-library{transform-library-paths=a}",
        "composite-fixed-point-pass{pipeline=\"cse,gpu-module-to-binary\"}",
        "inline{op-pipelines={func.func(snapshot-op-locations)}}", "cse{a=/b}",
        "my-own{file=notes}", "cse{} snapshot-op-locations{}", "cse(a)(snapshot-op-locations)",
        "cse'\n,snapshot-op-locations", "cse}, snapshot-op-locations{"}) {
    INFO(pipeline);
    CHECK(!objectionTo(pipeline).empty());
  }
}
