// RUN: lockstep-opt %s --streamtensor-fold-itensor | FileCheck %s
// RUN: lockstep check %s --pipeline streamtensor-fold-itensor
// RUN: lockstep-opt %s --streamtensor-materialize-kernel --streamtensor-fold-itensor | FileCheck %s --check-prefix=TASKS
// RUN: lockstep check %s --pipeline streamtensor-materialize-kernel,streamtensor-fold-itensor

!rows = !dataflow.itensor<tensor<1x4xi8>, trips [4], steps [1], (d0) -> (d0, 0)>
!columns = !dataflow.itensor<tensor<4x1xi8>, trips [4], steps [1], (d0) -> (0, d0)>
!pairs = !dataflow.itensor<tensor<1x2xi8>, trips [4, 2], steps [1, 2], (d0, d1) -> (d0, d1)>

// CHECK: dataflow.itensor_converter
// CHECK-NOT: dataflow.itensor_converter

// The first converter's block goes straight to the second one's drain.
// TASKS: dataflow.task "convert_input_0_fill"
// TASKS-NOT: dataflow.task
// TASKS: dataflow.task "convert_input_0_2_drain"
func.func @main(%x: tensor<4x4xi8>) -> tensor<4x4xi8> {
  %y = dataflow.kernel(%x) : (tensor<4x4xi8>) -> tensor<4x4xi8> {
  ^bb0(%in: !rows):
    %0 = dataflow.itensor_converter %in : !rows to !columns
    %1 = dataflow.itensor_converter %0 : !columns to !pairs
    dataflow.yield %1 : !pairs
  }
  return %y : tensor<4x4xi8>
}
