#include "semantics/ir/TensorFile.h"
#include "semantics/ir/Files.h"

#include <catch2/catch.hpp>

using namespace lockstep;
using namespace mlir;
using Catch::Matchers::Contains;

namespace {

struct TensorFiles {
  MLIRContext context;
  Builder builder{&context};
  ScratchFolder folder = llvm::cantFail(ScratchFolder::create());

  std::string save(StringRef name, StringRef contents) const {
    std::string path = joinPath(folder.path(), name);
    llvm::cantFail(writeFile(path, contents));
    return path;
  }

  std::string saveNpy(const std::string &header, const std::string &values) const {
    return save("x.npy", std::string("\x93NUMPY\x01\x00", 8) + static_cast<char>(header.size()) +
                             '\0' + header + values);
  }
};

} // namespace

static std::string refusal(StringRef path, RankedTensorType type) {
  return llvm::toString(readTensor(path, type).takeError());
}

TEST_CASE_METHOD(TensorFiles, "a tensor of any element type survives its file") {
  for (Type element : SmallVector<Type>{builder.getI1Type(), builder.getI4Type(),
                                        builder.getIntegerType(20), builder.getIntegerType(128),
                                        builder.getIndexType(), builder.getBF16Type()}) {
    Tensor tensor(RankedTensorType::get({3, 2}, element));
    std::iota(tensor.mutableBytes().begin(), tensor.mutableBytes().end(), 0xF7);
    tensor.clearUnusedBits();
    std::string path = joinPath(folder.path(), "x.npy");
    llvm::cantFail(writeTensor(path, tensor));
    CHECK(llvm::cantFail(readTensor(path, tensor.type())).bytes().vec() == tensor.bytes().vec());
  }
}

TEST_CASE_METHOD(TensorFiles, "a .npy file that is cut anywhere is refused") {
  Tensor tensor(RankedTensorType::get({5}, builder.getI16Type()));
  std::string path = joinPath(folder.path(), "whole.npy");
  llvm::cantFail(writeTensor(path, tensor));
  std::string whole = llvm::cantFail(readFile(path))->getBuffer().str();
  for (size_t length = 0; length < whole.size(); ++length)
    CHECK_THAT(refusal(save("cut.npy", whole.substr(0, length)), tensor.type()),
               Contains("cut.npy: "));
}

TEST_CASE_METHOD(TensorFiles, "a header is not believed beyond its file") {
  auto open =
      RankedTensorType::get({ShapedType::kDynamic, ShapedType::kDynamic}, builder.getI8Type());
  CHECK_THAT(refusal(saveNpy("{'descr': '|i1', 'fortran_order': False, "
                             "'shape': (4294967296, 4294967296)}",
                             ""),
                     open),
             Contains("is truncated"));
  CHECK_THAT(
      refusal(saveNpy("{'descr': '|O', 'fortran_order': False, 'shape': (1, 1)}", "x"), open),
      Contains("objects or records"));
  CHECK_THAT(
      refusal(saveNpy("{'descr': '|i1', 'fortran_order': False, 'shape': (-1, 1)}", ""), open),
      Contains("damaged"));
}

TEST_CASE_METHOD(TensorFiles, "a raw file settles one extent, and its values must fit") {
  auto rows = RankedTensorType::get({ShapedType::kDynamic, 2}, builder.getI8Type());
  CHECK(llvm::cantFail(readTensor(save("x.bin", "abcdef"), rows)).shape().front() == 3);
  CHECK_THAT(refusal(save("x.bin", "abcde"), rows), Contains("needs 6 bytes of values, found 5"));
  CHECK_THAT(refusal(save("x.bin", "\x07\x10"), RankedTensorType::get({2}, builder.getI4Type())),
             Contains("fit i4, found 16 at position 1"));
}
