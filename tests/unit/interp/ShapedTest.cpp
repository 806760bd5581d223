#include "tests/unit/interp/Programs.h"

using namespace lockstep;
using namespace lockstep::testing;

TEST_CASE("tensors are padded, sliced, joined and reshaped") {
  CHECK(evaluate("tensor<3x3xi8>, tensor<2xi8>, tensor<6xi8>", R"(
    %x = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi8>
    %p = tensor.pad %x low[1, 0] high[0, 1] {
    ^bb0(%i: index, %j: index):
      %v = arith.index_cast %j : index to i8
      tensor.yield %v : i8
    } : tensor<2x2xi8> to tensor<3x3xi8>
    %s = tensor.extract_slice %p[0, 1] [2, 1] [2, 1] : tensor<3x3xi8> to tensor<2xi8>
    %c = tensor.expand_shape %s [[0, 1]] output_shape [2, 1] : tensor<2xi8> into tensor<2x1xi8>
    %j = tensor.concat dim(1) %c, %x : (tensor<2x1xi8>, tensor<2x2xi8>) -> tensor<2x3xi8>
    %f = tensor.collapse_shape %j [[0, 1]] : tensor<2x3xi8> into tensor<6xi8>
    return %p, %s, %f)") == Values{{0, 1, 2, 1, 2, 2, 3, 4, 2}, {1, 4}, {1, 1, 2, 4, 3, 4}});
}

TEST_CASE("an update in a loop leaves a tensor from outside it unchanged") {
  CHECK(Program{R"(!t = tensor<?xindex>
    func.func @main(%x: !t) -> (!t, !t) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %n = tensor.dim %x, %c0 : !t
      %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%all = %x, %one = %x) -> (!t, !t) {
        %a = tensor.insert %i into %all[%i] : !t
        %b = tensor.insert %i into %x[%i] : !t
        scf.yield %a, %b : !t, !t
      }
      return %r#0, %r#1 : !t, !t
    })",
                {{7, 8, 9}}}
            .outputs() == Values{{0, 1, 2}, {7, 8, 2}});
}

TEST_CASE("loop-carried values are exchanged at once") {
  std::string passes = GENERATE(as<std::string>(), "", "convert-scf-to-cf");
  CHECK(Program{R"(func.func @main(%a: i32, %b: i32) -> (i32, i32) {
      %c0 = arith.constant 0 : i8
      %c40 = arith.constant 40 : i8
      %c81 = arith.constant 81 : i8
      %r:2 = scf.for %i = %c0 to %c81 step %c40 iter_args(%x = %a, %y = %b) -> (i32, i32) : i8 {
        scf.yield %y, %x : i32, i32
      }
      return %r#0, %r#1 : i32, i32
    })",
                {{1}, {2}},
                passes}
            .outputs() == Values{{2}, {1}});
}

TEST_CASE("while loops, calls and forall run") {
  CHECK(Program{R"(
    func.func private @gcd(%a: i32, %b: i32) -> i32 {
      %zero = arith.constant 0 : i32
      %r:2 = scf.while (%x = %a, %y = %b) : (i32, i32) -> (i32, i32) {
        %go = arith.cmpi ne, %y, %zero : i32
        scf.condition(%go) %x, %y : i32, i32
      } do {
      ^bb0(%x: i32, %y: i32):
        %m = arith.remui %x, %y : i32
        scf.yield %y, %m : i32, i32
      }
      return %r#0 : i32
    }
    func.func @main(%t: tensor<3xi32>, %k: i32) -> tensor<3xi32> {
      %r = scf.forall (%i) in (3) shared_outs(%o = %t) -> tensor<3xi32> {
        %v = tensor.extract %o[%i] : tensor<3xi32>
        %g = func.call @gcd(%v, %k) : (i32, i32) -> i32
        %s = tensor.splat %g : tensor<1xi32>
        scf.forall.in_parallel {
          tensor.parallel_insert_slice %s into %o[%i] [1] [1] : tensor<1xi32> into tensor<3xi32>
        }
      }
      return %r : tensor<3xi32>
    })",
                {{18, 35, 40}, {24}}}
            .outputs() == Values{{6, 1, 8}});
}

TEST_CASE("a program on buffers gives the same after each step of its lowering to LLVM") {
  const char *text = R"(!column = memref<2xf32, strided<[3], offset: 1>>
    memref.global "private" constant @w : memref<3xf32> = dense<[1.0, 10.0, 100.0]>
    func.func @main(%m: memref<2x3xf32>, %out: memref<2xf32>)
        attributes {lockstep.signature = (memref<2x3xf32>) -> tensor<2xf32>} {
      %c0 = arith.constant 0 : index
      %zero = arith.constant 0.0 : f32
      %w = memref.get_global @w : memref<3xf32>
      %sum = memref.alloc() {alignment = 64} : memref<2xf32>
      linalg.fill ins(%zero : f32) outs(%sum : memref<2xf32>)
      linalg.matvec ins(%m, %w : memref<2x3xf32>, memref<3xf32>) outs(%sum : memref<2xf32>)
      memref.copy %sum, %out : memref<2xf32> to memref<2xf32>
      memref.dealloc %sum : memref<2xf32>
      %v = vector.transfer_read %m[%c0, %c0], %zero : memref<2x3xf32>, vector<2x3xf32>
      %square = arith.mulf %v, %v : vector<2x3xf32>
      vector.transfer_write %square, %m[%c0, %c0] : vector<2x3xf32>, memref<2x3xf32>
      %column = memref.subview %m[0, 1] [2, 1] [1, 1] : memref<2x3xf32> to !column
      affine.for %i = 0 to 2 {
        %x = affine.load %column[%i] : !column
        %root = math.sqrt %x : f32
        affine.store %root, %column[%i] : !column
      }
      return
    })";
  llvm::SmallVector<llvm::StringRef> steps;
  llvm::StringRef(toLlvm).split(steps, ',');
  for (size_t count = 0; count <= steps.size(); ++count) {
    std::string passes = llvm::join(llvm::ArrayRef(steps).take_front(count), ",");
    CAPTURE(passes);
    CHECK(Program{text, {{1, 2, 3, 4, 5, 6}}, passes}.outputs() ==
          Values{{321, 654}, {1, 2, 9, 16, 5, 36}});
  }
}

TEST_CASE("a view shares the bytes of its source") {
  CHECK(Program{R"(func.func @main(%m: memref<4xi8>) {
      %c2 = arith.constant 2 : index
      %v = memref.view %m[%c2][] : memref<4xi8> to memref<i16>
      %x = arith.constant 0x0102 : i16
      memref.store %x, %v[] : memref<i16>
      return
    })",
                {{9, 9, 9, 9}}}
            .outputs() == Values{{9, 9, 2, 1}});
}

TEST_CASE("a resource constant is read from its blob") {
  CHECK(Program{R"(func.func @main() -> tensor<2xi16> {
      %x = arith.constant dense_resource<pair> : tensor<2xi16>
      return %x : tensor<2xi16>
    }
    {-# dialect_resources: {builtin: {pair: "0x020000000500FFFF"}} #-})"}
            .outputs() == Values{{5, -1}});
}

TEST_CASE("a copy with strides also runs in LLVM") {
  CHECK(Program{R"(!odd = memref<2xi16, strided<[2], offset: 1>>
    func.func @main(%m: memref<4xi16>, %out: memref<2xi16>)
        attributes {lockstep.signature = (tensor<4xi16>) -> tensor<2xi16>} {
      %odd = memref.subview %m[1] [2] [2] : memref<4xi16> to !odd
      memref.copy %odd, %out : !odd to memref<2xi16>
      return
    })",
                {{1, 2, 3, 4}},
                toLlvm}
            .outputs() == Values{{2, 4}});
}
