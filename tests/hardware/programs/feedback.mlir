// Written by hand. "ask" needs the answer to its last question for its next, so the two tasks
// form a circle. "answer" carries two rows that change places, one of them reversed.
!row = !dataflow.stream<vector<4xi32>>
func.func @main(%x: tensor<6x4xi32>) -> tensor<6x4xi32> {
  %input = bufferization.to_buffer %x read_only : tensor<6x4xi32> to memref<6x4xi32>
  %result = memref.alloc() : memref<6x4xi32>
  dataflow.kernel(%input, %result) : (memref<6x4xi32>, memref<6x4xi32>) -> () {
  ^bb0(%from: memref<6x4xi32>, %to: memref<6x4xi32>):
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c5 = arith.constant 5 : index
    %c6 = arith.constant 6 : index
    %pad = arith.constant 0 : i32
    %seed = arith.constant dense<[3, -1, 4, 9]> : vector<4xi32>
    %questions = dataflow.stream "signed" : !row
    %answers = dataflow.stream "wrap_add" : !row
    dataflow.task "ask" {
      scf.for %i = %c0 to %c6 step %c1 {
        %row = vector.transfer_read %from[%i, %c0], %pad {in_bounds = [true]} : memref<6x4xi32>, vector<4xi32>
        %is_later = arith.cmpi sge, %i, %c1 : index
        %has_next = arith.cmpi slt, %i, %c5 : index
        %heard = dataflow.stream_read %answers if %is_later : !row
        %answer = arith.select %is_later, %heard, %seed : vector<4xi32>
        %product = arith.muli %row, %answer : vector<4xi32>
        dataflow.stream_write %product into %questions if %has_next : !row
        vector.transfer_write %answer, %to[%i, %c0] {in_bounds = [true]} : vector<4xi32>, memref<6x4xi32>
      } {dataflow.directives = {pipeline = 32 : i64}}
      dataflow.yield
    }
    dataflow.task "answer" {
      scf.for %i = %c0 to %c5 step %c1 iter_args(%a = %seed, %b = %seed) -> (vector<4xi32>, vector<4xi32>) {
        %question = dataflow.stream_read %questions : !row
        %sum = arith.addi %question, %a : vector<4xi32>
        %mixed = vector.shuffle %sum, %b [0, 5, 7, 2] : vector<4xi32>, vector<4xi32>
        dataflow.stream_write %mixed into %answers : !row
        %reversed = vector.shuffle %b, %b [3, 2, 1, 0] : vector<4xi32>, vector<4xi32>
        scf.yield %reversed, %sum : vector<4xi32>, vector<4xi32>
      } {dataflow.directives = {pipeline = 8 : i64}}
      dataflow.yield
    }
    dataflow.yield
  }
  %y = bufferization.to_tensor %result restrict : memref<6x4xi32> to tensor<6x4xi32>
  return %y : tensor<6x4xi32>
}
