// RUN: lockstep-opt %s --streamtensor-lower-itensor-to-stream --streamtensor-comprehensive-bufferize \
// RUN:   | FileCheck %s --implicit-check-not=stream_cast --implicit-check-not=itensor_
// RUN: lockstep check %s --pipeline streamtensor-lower-itensor-to-stream,streamtensor-comprehensive-bufferize
// RUN: lockstep run %s --range 0=3:3 | FileCheck %s --check-prefix=VALUES

!fours = !dataflow.itensor<vector<4xi8>, trips [], steps [], () -> (0)>
!flat = !dataflow.stream<vector<4xi8>>
!square = !dataflow.stream<vector<2x2xi8>>

// CHECK-COUNT-2: dataflow.stream "
// VALUES: tensor<4xi8> = 9 9 9 9
func.func @main(%x: tensor<4xi8>) -> tensor<4xi8> {
  %y = dataflow.kernel(%x) : (tensor<4xi8>) -> tensor<4xi8> {
  ^bb0(%in: tensor<4xi8>):
    %zero = arith.constant 0 : index
    %fifo = dataflow.itensor_instance : !fours
    %loaded = dataflow.task "load" inits(%fifo : !fours) -> !fours {
    ^bb0(%dest: !fours):
      %none = arith.constant 0 : i8
      %token = vector.transfer_read %in[%zero], %none {in_bounds = [true]} : tensor<4xi8>, vector<4xi8>
      %written = dataflow.itensor_write %token into %dest : !fours
      dataflow.yield %written : !fours
    }
    %before = dataflow.itensor_to_stream %loaded : !fours to !flat
    %after = dataflow.stream "after" : !flat
    %folded = dataflow.stream_cast %after : !flat to !square
    dataflow.task "square" {
      %token = dataflow.stream_read %before : !flat
      %box = vector.shape_cast %token : vector<4xi8> to vector<2x2xi8>
      %squares = arith.muli %box, %box : vector<2x2xi8>
      dataflow.stream_write %squares into %folded : !square
      dataflow.yield
    }
    %results = dataflow.stream_to_itensor %after : !flat to !fours
    %memory = dataflow.tensor_instance : tensor<4xi8>
    %stored = dataflow.task "store" inits(%memory : tensor<4xi8>) -> tensor<4xi8> {
    ^bb0(%dest: tensor<4xi8>):
      %token = dataflow.itensor_read %results : !fours
      %written = vector.transfer_write %token, %dest[%zero] {in_bounds = [true]} : vector<4xi8>, tensor<4xi8>
      dataflow.yield %written : tensor<4xi8>
    }
    dataflow.yield %stored : tensor<4xi8>
  }
  return %y : tensor<4xi8>
}
