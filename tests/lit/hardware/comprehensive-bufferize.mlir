// RUN: %before(streamtensor-comprehensive-bufferize) %S/Inputs/dense-layer.mlir -o %t.mlir
// RUN: lockstep-opt %t.mlir --streamtensor-comprehensive-bufferize --mlir-print-local-scope | FileCheck %s
// RUN: lockstep check %t.mlir --pipeline streamtensor-comprehensive-bufferize

// CHECK: memref.global "private" constant @dense_constant : memref<4x4x2xi8>
// CHECK: dataflow.kernel(%{{.*}}) : (memref<3x8xi8>, memref<3x4xi32>) -> ()
// CHECK-NOT: tensor<
// CHECK: %[[BLOCK:.*]] = dataflow.buffer "convert_input_0_fill_to_convert_input_0_drain" : memref<1x8xi8>
// CHECK: dataflow.buffer_acquire write %[[BLOCK]]
// CHECK: vector.transfer_write %{{.*}}, %[[BLOCK]]
// CHECK: dataflow.buffer_release write %[[BLOCK]]
// CHECK: dataflow.buffer_acquire read %[[BLOCK]]
// CHECK: vector.transfer_read %[[BLOCK]]
// CHECK: dataflow.buffer_release read %[[BLOCK]]
// CHECK-NOT: tensor<
// CHECK: bufferization.to_tensor
