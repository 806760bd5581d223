// RUN: %exits 1 lockstep run %s | FileCheck %s

!two = !dataflow.itensor<tensor<2xi8>, trips [2], steps [2], (d0) -> (d0)>
!one = !dataflow.itensor<tensor<2xi8>, trips [1], steps [2], (d0) -> (d0)>
// CHECK: none of this itensor's 1 tokens is read
func.func @main(%x: tensor<4xi8>) -> tensor<2xi8> {
  %y = dataflow.kernel(%x) : (tensor<4xi8>) -> tensor<2xi8> {
  ^bb0(%in: !two):
    %parts:2 = dataflow.itensor_chunk %in loop 0 : !two to !one, !one
    dataflow.yield %parts#0 : !one
  }
  return %y : tensor<2xi8>
}
