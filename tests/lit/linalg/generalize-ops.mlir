// RUN: lockstep-opt %s --lockstep-generalize-ops | FileCheck %s

// CHECK-LABEL: func.func @named
// CHECK:       linalg.generic {{.*}} iterator_types = ["parallel", "parallel", "reduction"]
// CHECK:       arith.extsi
func.func @named(%a: tensor<2x3xi8>, %b: tensor<3x4xi8>, %c: tensor<2x4xi32>) -> tensor<2x4xi32> {
  %d = linalg.matmul ins(%a, %b : tensor<2x3xi8>, tensor<3x4xi8>) outs(%c : tensor<2x4xi32>) -> tensor<2x4xi32>
  return %d : tensor<2x4xi32>
}

// A math function of a constant must not be folded: that would round it another way.
// CHECK-LABEL: func.func @whole_tensors
// CHECK:       linalg.generic
// CHECK:       math.tanh %{{.*}} : f32
func.func @whole_tensors() -> tensor<2xf32> {
  %x = arith.constant dense<[0.3, 0.7]> : tensor<2xf32>
  %y = math.tanh %x : tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK-LABEL: func.func @packed
// CHECK-NOT:   linalg.pack
// CHECK:       tensor.expand_shape
// CHECK:       linalg.generic
func.func @packed(%x: tensor<4x6xf32>, %to: tensor<2x2x2x3xf32>) -> tensor<2x2x2x3xf32> {
  %y = linalg.pack %x inner_dims_pos = [0, 1] inner_tiles = [2, 3] into %to : tensor<4x6xf32> -> tensor<2x2x2x3xf32>
  return %y : tensor<2x2x2x3xf32>
}

// CHECK-LABEL: func.func @softmax
// CHECK-NOT:   linalg.softmax
// CHECK:       math.exp
// CHECK:       arith.divf
func.func @softmax(%x: tensor<3x7xf32>) -> tensor<3x7xf32> {
  %y = linalg.softmax dimension(1) ins(%x : tensor<3x7xf32>) outs(%x : tensor<3x7xf32>) -> tensor<3x7xf32>
  return %y : tensor<3x7xf32>
}
