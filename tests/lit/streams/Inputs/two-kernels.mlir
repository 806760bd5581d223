// Streams and memrefs, written by hand. The first kernel transposes through two buffers, and the
// second adds a table from external memory to what the first left there.
!row = !dataflow.stream<vector<4xi32>>
memref.global "private" constant @table : memref<4x4xi32> =
    dense<[[1, 2, 3, 4], [5, 6, 7, 8], [-9, 10, 11, 12], [13, 14, 15, -16]]>
memref.global "private" constant @scales : memref<4xi32> = dense<[3, -5, 7, 9]>

func.func @main(%x: tensor<4x4xi32>) -> tensor<4x4xi32> {
  %input = bufferization.to_buffer %x read_only : tensor<4x4xi32> to memref<4x4xi32>
  %turned = memref.alloc() : memref<4x4xi32>
  dataflow.kernel(%input, %turned) : (memref<4x4xi32>, memref<4x4xi32>) -> () {
  ^bb0(%from: memref<4x4xi32>, %to: memref<4x4xi32>):
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %pad = arith.constant 0 : i32
    %rows = dataflow.stream "rows" : !row
    %plain = dataflow.buffer "plain" : memref<4x4xi32>
    %flipped = dataflow.buffer "flipped" : memref<4x4xi32>
    dataflow.task "load" {
      scf.for %i = %c0 to %c4 step %c1 {
        %row = vector.transfer_read %from[%i, %c0], %pad {in_bounds = [true]} : memref<4x4xi32>, vector<4xi32>
        dataflow.stream_write %row into %rows : !row
      }
      dataflow.yield
    }
    dataflow.task "fill" {
      dataflow.buffer_acquire write %plain : memref<4x4xi32>
      scf.for %i = %c0 to %c4 step %c1 {
        %row = dataflow.stream_read %rows : !row
        vector.transfer_write %row, %plain[%i, %c0] {in_bounds = [true]} : vector<4xi32>, memref<4x4xi32>
      }
      dataflow.buffer_release write %plain : memref<4x4xi32>
      dataflow.yield
    }
    dataflow.task "turn" {
      dataflow.buffer_acquire read %plain : memref<4x4xi32>
      dataflow.buffer_acquire write %flipped : memref<4x4xi32>
      linalg.transpose ins(%plain : memref<4x4xi32>) outs(%flipped : memref<4x4xi32>) permutation = [1, 0]
      dataflow.buffer_release write %flipped : memref<4x4xi32>
      dataflow.buffer_release read %plain : memref<4x4xi32>
      dataflow.yield
    }
    dataflow.task "store" {
      dataflow.buffer_acquire read %flipped : memref<4x4xi32>
      scf.for %i = %c0 to %c4 step %c1 {
        %row = vector.transfer_read %flipped[%i, %c0], %pad {in_bounds = [true]} : memref<4x4xi32>, vector<4xi32>
        vector.transfer_write %row, %to[%i, %c0] {in_bounds = [true]} : vector<4xi32>, memref<4x4xi32>
      }
      dataflow.buffer_release read %flipped : memref<4x4xi32>
      dataflow.yield
    }
    dataflow.yield
  }

  %table = memref.get_global @table : memref<4x4xi32>
  %result = memref.alloc() : memref<4x4xi32>
  dataflow.kernel(%turned, %table, %result) : (memref<4x4xi32>, memref<4x4xi32>, memref<4x4xi32>) -> () {
  ^bb0(%from: memref<4x4xi32>, %addends: memref<4x4xi32>, %to: memref<4x4xi32>):
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c4 = arith.constant 4 : index
    %c10 = arith.constant 10 : index
    dataflow.task "add" {
      %scales = memref.get_global @scales : memref<4xi32>
      scf.for %twice = %c2 to %c10 step %c2 {
        %i = affine.apply affine_map<(d) -> (d floordiv 2 - 1)>(%twice)
        %row = memref.subview %from[%i, 0] [1, 4] [1, 1] : memref<4x4xi32> to memref<4xi32, strided<[1], offset: ?>>
        scf.for %j = %c0 to %c4 step %c1 {
          %value = memref.load %row[%j] : memref<4xi32, strided<[1], offset: ?>>
          %addend = memref.load %addends[%i, %j] : memref<4x4xi32>
          %again = memref.load %addends[%i, %j] : memref<4x4xi32>
          %scale = memref.load %scales[%j] : memref<4xi32>
          %0 = arith.muli %value, %scale : i32
          %1 = arith.addi %0, %addend : i32
          %2 = arith.xori %1, %again : i32
          memref.store %2, %to[%i, %j] : memref<4x4xi32>
        }
      }
      dataflow.yield
    }
    dataflow.yield
  }
  %y = bufferization.to_tensor %result restrict : memref<4x4xi32> to tensor<4x4xi32>
  return %y : tensor<4x4xi32>
}
