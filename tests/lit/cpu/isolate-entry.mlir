// RUN: lockstep-opt %s --split-input-file --verify-diagnostics --lockstep-isolate-entry | FileCheck %s

// CHECK-NOT:   ml_program
// CHECK-NOT:   @square
// CHECK-LABEL: func.func @main
// CHECK-SAME:  (%[[X:.*]]: tensor<2xf32>)
// CHECK-NEXT:  %[[W:.*]] = arith.constant dense<2.0
// CHECK-NEXT:  arith.mulf %[[X]], %[[W]] : tensor<2xf32>
// CHECK-NOT:   @unused
ml_program.global private mutable @seed(dense<0> : tensor<i64>) : tensor<i64>
ml_program.global private @weights(dense<2.0> : tensor<2xf32>) : tensor<2xf32>
func.func @square(%x: tensor<2xf32>, %y: tensor<2xf32>) -> tensor<2xf32> {
  %z = arith.mulf %x, %y fastmath<fast> : tensor<2xf32>
  return %z : tensor<2xf32>
}
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %w = ml_program.global_load_const @weights : tensor<2xf32>
  %y = call @square(%x, %w) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}
func.func @unused(%x: tensor<?xf32>) {
  return
}

// -----
// expected-error @below {{'tensor<?xf32>', whose shape is dynamic}}
func.func @main(%x: tensor<?xf32>) {
  return
}

// -----
// expected-error @below {{use row-major buffers}}
func.func @main(%x: memref<4xf32, strided<[2]>>) {
  return
}

// -----
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  // expected-error @below {{'tosa.abs' is not supported on a CPU}}
  %y = tosa.abs %x : (tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// -----
func.func @main(%x: f32) -> f32 {
  // expected-error @below {{a CPU cannot compute with 'f8E5M2'}}
  %small = arith.truncf %x : f32 to f8E5M2
  %y = arith.extf %small : f8E5M2 to f32
  return %y : f32
}

// -----
func.func private @elsewhere()
func.func @main() {
  // expected-error @below {{'elsewhere' has no body}}
  call @elsewhere() : () -> ()
  return
}

// -----
ml_program.global private mutable @state(dense<0> : tensor<i64>) : tensor<i64>
func.func @main(%x: tensor<i64>) {
  // expected-error @below {{'ml_program.global_store' is not supported on a CPU}}
  ml_program.global_store @state = %x : tensor<i64>
  return
}

// -----
// expected-error @below {{is larger than a process's memory can be}}
func.func @main(%x: tensor<4000000000x4000000000xf32>) {
  return
}

// -----
func.func @main(%x: memref<8xi1>, %i: index) -> vector<8xi1> {
  // expected-error @below {{loads and stores vectors only of 8, 16, 32, 64 or 128-bit elements}}
  %bits = vector.load %x[%i] : memref<8xi1>, vector<8xi1>
  return %bits : vector<8xi1>
}
