func.func @main(%x: tensor<70xi64>, %y: tensor<6x15xi64>) -> tensor<6x15xi64> {
  %empty = tensor.empty() : tensor<6x15xi64>
  %result = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (((i * 15 + j) floordiv 7) * 5 + (j + i * 2) mod 5)>,
                       affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%x, %y : tensor<70xi64>, tensor<6x15xi64>) outs(%empty : tensor<6x15xi64>) {
  ^bb0(%a: i64, %b: i64, %out: i64):
    %product = arith.muli %a, %b : i64
    linalg.yield %product : i64
  } -> tensor<6x15xi64>
  return %result : tensor<6x15xi64>
}
