#include "semantics/ir/Tensor.h"

#include <catch2/catch.hpp>

using namespace lockstep;

TEST_CASE("an odd-width element sits in a power-of-two container with zero high bits") {
  mlir::MLIRContext context;
  Tensor tensor(mlir::RankedTensorType::get({2}, mlir::IntegerType::get(&context, 20)));
  REQUIRE(tensor.bytes().size() == 8);
  llvm::fill(tensor.mutableBytes(), 0xFF);
  tensor.clearUnusedBits();
  CHECK(tensor.bytes().take_front(4).vec() == std::vector<uint8_t>{0xFF, 0xFF, 0x0F, 0});
  CHECK(tensor.bits(1).getSExtValue() == -1);
}
