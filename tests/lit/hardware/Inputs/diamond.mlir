// One copy of a stream waits until the other has been summed, so its FIFO must hold a whole row.
func.func @main(%x: tensor<2x32xi32>) -> tensor<2x32xi32> {
  %empty = tensor.empty() : tensor<2x32xi32>
  %twice = linalg.add ins(%x, %x : tensor<2x32xi32>, tensor<2x32xi32>) outs(%empty : tensor<2x32xi32>) -> tensor<2x32xi32>
  %zeros = arith.constant dense<0> : tensor<2xi32>
  %sums = linalg.reduce { arith.addi } ins(%twice : tensor<2x32xi32>) outs(%zeros : tensor<2xi32>) dimensions = [1]
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%twice, %sums : tensor<2x32xi32>, tensor<2xi32>) outs(%empty : tensor<2x32xi32>) {
  ^bb0(%value: i32, %sum: i32, %out: i32):
    %0 = arith.subi %value, %sum : i32
    linalg.yield %0 : i32
  } -> tensor<2x32xi32> loc("centre")
  return %y : tensor<2x32xi32>
}
