// RUN: lockstep-opt %s --split-input-file --lockstep-bufferize | FileCheck %s

// The result is computed where the caller wants it, and the argument is not written.
// CHECK:      func.func @main(%[[X:.*]]: memref<4xf32>, %[[S:.*]]: memref<f32>, %[[OUT:.*]]: memref<4xf32>)
// CHECK-SAME: lockstep.signature = (tensor<4xf32>, f32) -> tensor<4xf32>
// CHECK-NEXT: %[[VALUE:.*]] = memref.load %[[S]][]
// CHECK-NEXT: linalg.fill ins(%[[VALUE]] : f32) outs(%[[OUT]] :
// CHECK-NEXT: return{{$}}
func.func @main(%x: tensor<4xf32>, %s: f32) -> tensor<4xf32> {
  %y = linalg.fill ins(%s : f32) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----
// CHECK: func.func @main(%[[X:.*]]: memref<4xi8>, %[[FIRST:.*]]: memref<4xi8>, %[[SECOND:.*]]: memref<4xi8>)
// CHECK: linalg.generic {{.*}} ins(%[[X]] : memref<4xi8>) outs(%[[FIRST]] :
// CHECK: linalg.generic {{.*}} ins(%[[X]] : memref<4xi8>) outs(%[[SECOND]] :
func.func @main(%x: tensor<4xi8>) -> (tensor<4xi8>, tensor<4xi8>) {
  return %x, %x : tensor<4xi8>, tensor<4xi8>
}
