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
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  // expected-error @below {{'tosa.abs' cannot be compiled for this target; lower it first, with 'lockstep-lower-tosa'}}
  %y = tosa.abs %x : (tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// -----
ml_program.global private mutable @state(dense<0> : tensor<i64>) : tensor<i64>
func.func @main(%x: tensor<i64>) {
  // expected-error @below {{'ml_program.global_store' cannot be compiled for this target}}
  ml_program.global_store @state = %x : tensor<i64>
  return
}
