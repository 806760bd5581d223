// RUN: lockstep-opt %s --linalg-generalize-named-ops --lockstep-split-sliced-ops | FileCheck %s
// RUN: lockstep check %s --pipeline linalg-generalize-named-ops,lockstep-split-sliced-ops

// CHECK-DAG: tensor.extract_slice %arg1[0, 0] [3, 4]
// CHECK-DAG: tensor.extract_slice %arg1[0, 4] [3, 4]
// CHECK-DAG: } -> tensor<2x4xi8>
// CHECK-DAG: } -> tensor<2x4xi8>
// CHECK-NOT: -> tensor<2x8xi8>
func.func @main(%x: tensor<2x3xi8>, %w: tensor<3x8xi8>, %start: tensor<2x8xi8>) -> (tensor<2x4xi8>, tensor<2x4xi8>) {
  %both = linalg.matmul ins(%x, %w : tensor<2x3xi8>, tensor<3x8xi8>) outs(%start : tensor<2x8xi8>) -> tensor<2x8xi8>
  %parts = tensor.expand_shape %both [[0], [1, 2]] output_shape [2, 2, 4] : tensor<2x8xi8> into tensor<2x2x4xi8>
  %first = tensor.extract_slice %parts[0, 0, 0] [2, 1, 4] [1, 1, 1] : tensor<2x2x4xi8> to tensor<2x4xi8>
  %second = tensor.extract_slice %parts[0, 1, 0] [2, 1, 4] [1, 1, 1] : tensor<2x2x4xi8> to tensor<2x4xi8>
  return %first, %second : tensor<2x4xi8>, tensor<2x4xi8>
}
