// A product with constant weights, unrolled by 2 along its columns and by 4 along its reduction.
func.func @main(%x: tensor<3x8xi8>) -> tensor<3x4xi32> {
  %weights = arith.constant dense<[[1, 2, 3, 4], [5, 6, 7, 8], [9, 10, 11, 12], [13, 14, 15, 16],
      [-1, -2, -3, -4], [-5, -6, -7, -8], [-9, -10, -11, -12], [-13, -14, -15, -128]]> : tensor<8x4xi8>
  %start = arith.constant dense<7> : tensor<3x4xi32>
  %y = linalg.generic {lockstep.unroll = array<i64: 1, 2, 4>,
      indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%x, %weights : tensor<3x8xi8>, tensor<8x4xi8>) outs(%start : tensor<3x4xi32>) {
  ^bb0(%a: i8, %b: i8, %sum: i32):
    %0 = arith.extsi %a : i8 to i32
    %1 = arith.extsi %b : i8 to i32
    %2 = arith.muli %0, %1 : i32
    %3 = arith.addi %sum, %2 : i32
    linalg.yield %3 : i32
  } -> tensor<3x4xi32> loc("dense")
  return %y : tensor<3x4xi32>
}
