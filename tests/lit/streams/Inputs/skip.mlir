// A skip connection around a sum of eight neighbours, whose FIFO has to hold those eight.
!fifo = !dataflow.stream<i32>
!skip = !dataflow.stream<i32>
func.func @main(%x: tensor<32xi32>) -> tensor<32xi32> {
  %input = bufferization.to_buffer %x read_only : tensor<32xi32> to memref<32xi32>
  %result = memref.alloc() : memref<32xi32>
  dataflow.kernel(%input, %result) : (memref<32xi32>, memref<32xi32>) -> () {
  ^bb0(%from: memref<32xi32>, %to: memref<32xi32>):
    %zero = arith.constant 0 : i32
    %c0 = arith.constant 0 : index
    %skip = dataflow.stream "skip" : !skip
    %branch = dataflow.stream "branch" : !fifo
    %sums = dataflow.stream "sums" : !fifo
    dataflow.task "fork" {
      affine.for %i = 0 to 32 {
        %value = affine.load %from[%i] : memref<32xi32>
        dataflow.stream_write %value into %skip : !skip
        dataflow.stream_write %value into %branch : !fifo
      }
      dataflow.yield
    }
    dataflow.task "sum" {
      affine.for %i = 0 to 4 {
        %sum = affine.for %j = 0 to 8 iter_args(%partial = %zero) -> i32 {
          %value = dataflow.stream_read %branch : !fifo
          %next = arith.addi %partial, %value : i32
          affine.yield %next : i32
        }
        dataflow.stream_write %sum into %sums : !fifo
      }
      dataflow.yield
    }
    dataflow.task "join" {
      affine.for %i = 0 to 4 {
        affine.for %j = 0 to 8 iter_args(%held = %zero) -> i32 {
          %first = arith.cmpi eq, %j, %c0 : index
          %fresh = dataflow.stream_read %sums if %first : !fifo
          %sum = arith.select %first, %fresh, %held : i32
          %value = dataflow.stream_read %skip : !skip
          %total = arith.addi %value, %sum : i32
          affine.store %total, %to[%i * 8 + %j] : memref<32xi32>
          affine.yield %sum : i32
        }
      }
      dataflow.yield
    }
    dataflow.yield
  }
  %y = bufferization.to_tensor %result restrict : memref<32xi32> to tensor<32xi32>
  return %y : tensor<32xi32>
}
