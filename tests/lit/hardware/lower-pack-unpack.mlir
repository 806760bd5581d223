// RUN: lockstep-opt %s --streamtensor-lower-pack-unpack --mlir-print-local-scope | FileCheck %s
// RUN: lockstep check %s --pipeline streamtensor-lower-pack-unpack
// RUN: lockstep-opt %s --streamtensor-lower-pack-unpack=constant-folding=true | FileCheck %s --check-prefix=FOLDED
// RUN: lockstep check %s --pipeline 'streamtensor-lower-pack-unpack{constant-folding=true}'

// CHECK: tensor.pad
// CHECK-COUNT-2: linalg.transpose
// CHECK-NOT: linalg.{{pack|unpack}}

// FOLDED: arith.constant dense<{{\[\[\[}}1, 2], [4, 5]], {{\[\[}}3, 9], [6, 9]]]>
// FOLDED: linalg.transpose
// FOLDED-NOT: linalg.transpose
func.func @main(%x: tensor<2x2x2xi8>) -> (tensor<2x2x2xi8>, tensor<2x4xi8>) {
  %nine = arith.constant 9 : i8
  %weights = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi8>
  %packed = linalg.pack %weights padding_value(%nine : i8) outer_dims_perm = [1, 0] inner_dims_pos = [1]
      inner_tiles = [2] into %x : tensor<2x3xi8> -> tensor<2x2x2xi8>
  %empty = tensor.empty() : tensor<2x4xi8>
  %plain = linalg.unpack %x outer_dims_perm = [1, 0] inner_dims_pos = [1] inner_tiles = [2]
      into %empty : tensor<2x2x2xi8> -> tensor<2x4xi8>
  return %packed, %plain : tensor<2x2x2xi8>, tensor<2x4xi8>
}
