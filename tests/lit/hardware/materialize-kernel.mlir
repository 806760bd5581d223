// RUN: lockstep-opt %s --streamtensor-materialize-kernel --mlir-print-local-scope | FileCheck %s
// RUN: lockstep check %s --pipeline streamtensor-materialize-kernel

!columns = !dataflow.itensor<tensor<4x2xi8>, trips [4, 2], steps [2, 4], (d0, d1) -> (d1, d0)>
!columns_twice = !dataflow.itensor<tensor<4x2xi8>, trips [4, 2, 2], steps [2, 1, 4], (d0, d1, d2) -> (d2, d0)>
!twos = !dataflow.itensor<tensor<2xi8>, trips [12], steps [2], (d0) -> (d0)>
!threes = !dataflow.itensor<tensor<3xi8>, trips [8], steps [3], (d0) -> (d0)>

// CHECK-NOT: itensor_converter
// CHECK: dataflow.task "read_input_0"
// CHECK: dataflow.task "read_input_1"
// The column loop is shared, so a block is one column of tiles.
// CHECK: dataflow.task "convert_input_0_fill" {{.*}} !dataflow.itensor<tensor<8x2xi8>, trips [4]
// CHECK: dataflow.task "convert_input_0_drain"
// Unequal tiles share blocks of their least common multiple.
// CHECK: dataflow.task "convert_input_1_fill" {{.*}} !dataflow.itensor<tensor<6xi8>, trips [4]
// CHECK: dataflow.task "write_output_0"
// CHECK: dataflow.task "write_output_1"
func.func @main(%x: tensor<8x8xi8>, %y: tensor<24xi8>) -> (tensor<8x8xi8>, tensor<24xi8>) {
  %r:2 = dataflow.kernel(%x, %y) attributes {lockstep.fused} : (tensor<8x8xi8>, tensor<24xi8>) -> (tensor<8x8xi8>, tensor<24xi8>) {
  ^bb0(%a: !columns, %b: !twos):
    %0 = dataflow.itensor_converter %a : !columns to !columns_twice
    %1 = dataflow.itensor_converter %b : !twos to !threes
    dataflow.yield %0, %1 : !columns_twice, !threes
  }
  return %r#0, %r#1 : tensor<8x8xi8>, tensor<24xi8>
}
