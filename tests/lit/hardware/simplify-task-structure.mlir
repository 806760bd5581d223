// RUN: lockstep-opt %s --streamtensor-simplify-task-structure --mlir-print-local-scope | FileCheck %s
// RUN: lockstep check %s --pipeline streamtensor-simplify-task-structure
// RUN: lockstep estimate %s

!one = !dataflow.itensor<tensor<2xi8>, trips [], steps [], () -> (0)>

// CHECK-NOT: dataflow.task
// CHECK: dataflow.task "inner"
// CHECK-NOT: dataflow.task
func.func @main(%x: tensor<2xi8>) -> tensor<2xi8> {
  %y = dataflow.kernel(%x) : (tensor<2xi8>) -> tensor<2xi8> {
  ^bb0(%in: !one):
    dataflow.task "idle" {
      dataflow.yield
    }
    %empty = dataflow.itensor_empty : !one
    %out = dataflow.task "outer" inits(%empty : !one) -> !one {
    ^bb0(%outer: !one):
      %copied = dataflow.task "inner" inits(%outer : !one) -> !one {
      ^bb0(%inner: !one):
        %token = dataflow.itensor_read %in : !one
        %written = dataflow.itensor_write %token into %inner : !one
        dataflow.yield %written : !one
      }
      dataflow.yield %copied : !one
    }
    dataflow.yield %out : !one
  }
  return %y : tensor<2xi8>
}
