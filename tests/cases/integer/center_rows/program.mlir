// The input is needed again after a reduction over all of each row, so one branch has to wait.
func.func @main(%x: tensor<4x24xi32>) -> (tensor<4x24xi32>, tensor<4xi32>) {
  %zeros = arith.constant dense<0> : tensor<4xi32>
  %sums = linalg.reduce { arith.addi } ins(%x : tensor<4x24xi32>) outs(%zeros : tensor<4xi32>) dimensions = [1]
  %width = arith.constant 24 : i32
  %empty = tensor.empty() : tensor<4x24xi32>
  %centered = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%x, %sums : tensor<4x24xi32>, tensor<4xi32>) outs(%empty : tensor<4x24xi32>) {
  ^bb0(%v: i32, %sum: i32, %out: i32):
    %scaled = arith.muli %v, %width : i32
    %r = arith.subi %scaled, %sum : i32
    linalg.yield %r : i32
  } -> tensor<4x24xi32>
  return %centered, %sums : tensor<4x24xi32>, tensor<4xi32>
}
