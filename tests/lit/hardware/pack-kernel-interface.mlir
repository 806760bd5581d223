// RUN: lockstep-opt %s --streamtensor-convert-tensor-to-kernel -o %t.mlir
// RUN: lockstep-opt %t.mlir --streamtensor-pack-kernel-interface --mlir-print-local-scope | FileCheck %s --implicit-check-not=itensor_converter
// RUN: lockstep check %t.mlir --pipeline streamtensor-pack-kernel-interface

// CHECK: linalg.pack %arg0 outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [4, 2] {{.*}} -> tensor<4x2x4x2xi8>
// CHECK-COUNT-2: dataflow.itensor_repack
// CHECK: linalg.unpack {{.*}} inner_tiles = [2, 4]
func.func @main(%x: tensor<8x8xi8>) -> tensor<8x8xi8> {
  %empty = tensor.empty() : tensor<8x8xi8>
  %y = linalg.generic {lockstep.unroll = array<i64: 2, 4>, indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x : tensor<8x8xi8>) outs(%empty : tensor<8x8xi8>) {
  ^bb0(%in: i8, %out: i8):
    linalg.yield %in : i8
  } -> tensor<8x8xi8>
  return %y : tensor<8x8xi8>
}
