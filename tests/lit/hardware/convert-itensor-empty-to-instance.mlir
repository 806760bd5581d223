// RUN: lockstep-opt %s --streamtensor-convert-itensor-empty-to-instance --mlir-print-local-scope | FileCheck %s
// RUN: lockstep check %s --pipeline streamtensor-convert-itensor-empty-to-instance

!one = !dataflow.itensor<tensor<2xi8>, trips [], steps [], () -> (0)>
// CHECK: %[[A:.*]] = dataflow.itensor_instance
// CHECK: %[[B:.*]] = dataflow.itensor_instance
// CHECK-NOT: itensor_empty
// CHECK: dataflow.task "twice" inits(%[[B]], %[[A]] :
func.func @main(%x: tensor<2xi8>) -> (tensor<2xi8>, tensor<2xi8>) {
  %r:2 = dataflow.kernel(%x) : (tensor<2xi8>) -> (tensor<2xi8>, tensor<2xi8>) {
  ^bb0(%in: !one):
    %empty = dataflow.itensor_empty : !one
    %out:2 = dataflow.task "twice" inits(%empty, %empty : !one, !one) -> !one, !one {
    ^bb0(%a: !one, %b: !one):
      %tile = dataflow.itensor_read %in : !one
      %0 = dataflow.itensor_write %tile into %a : !one
      %1 = dataflow.itensor_write %tile into %b : !one
      dataflow.yield %0, %1 : !one, !one
    }
    dataflow.yield %out#0, %out#1 : !one, !one
  }
  return %r#0, %r#1 : tensor<2xi8>, tensor<2xi8>
}
