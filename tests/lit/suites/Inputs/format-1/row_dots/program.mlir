// The dot product of each row with one vector.
func.func @main(%rows: tensor<3x4xi32>, %weights: tensor<4xi32>, %start: tensor<3xi32>) -> tensor<3xi32> {
  %dots = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i)>],
                          iterator_types = ["parallel", "reduction"]}
      ins(%rows, %weights : tensor<3x4xi32>, tensor<4xi32>) outs(%start : tensor<3xi32>) {
  ^bb0(%x: i32, %w: i32, %sum: i32):
    %product = arith.muli %x, %w : i32
    %next = arith.addi %sum, %product : i32
    linalg.yield %next : i32
  } -> tensor<3xi32>
  return %dots : tensor<3xi32>
}
