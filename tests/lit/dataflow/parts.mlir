// RUN: lockstep run %s | FileCheck %s
// RUN: lockstep check %s --path rtl --every-pass

!whole = !dataflow.itensor<tensor<1x1xi8>, trips [2, 3], steps [1, 1], (d0, d1) -> (d0, d1)>
!one = !dataflow.itensor<tensor<1x1xi8>, trips [2, 1], steps [1, 1], (d0, d1) -> (d0, d1)>
!two = !dataflow.itensor<tensor<1x1xi8>, trips [2, 2], steps [1, 1], (d0, d1) -> (d0, d1)>
!mixed = !dataflow.itensor<tensor<1x1xi8>, trips [2, 3, 2], steps [1, 1, 1], (d0, d1, d2) -> (d0, d1 * 2 + d2)>

// Each row's first element moves to its end. Then the two tensors alternate.
// CHECK: tensor<2x6xi8> = 1 2 2 3 3 1 4 5
func.func @main() -> tensor<2x6xi8> {
  %x = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi8>
  %y = dataflow.kernel(%x) : (tensor<2x3xi8>) -> tensor<2x6xi8> {
  ^bb0(%in: !whole):
    %parts:2 = dataflow.itensor_chunk %in loop 1 : !whole to !one, !two
    %turned = dataflow.itensor_concat %parts#1, %parts#0 loop 1 : !two, !one to !whole
    %both = dataflow.itensor_join %in, %turned : !whole, !whole to !mixed
    dataflow.yield %both : !mixed
  }
  return %y : tensor<2x6xi8>
}
