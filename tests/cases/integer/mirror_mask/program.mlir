// One operand is read backwards, and the result is a tensor of single bits.
func.func @main(%x: tensor<3x7xi16>, %y: tensor<7xi16>) -> tensor<3x7xi1> {
  %empty = tensor.empty() : tensor<3x7xi1>
  %mask = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, 6 - j)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%x, %y : tensor<3x7xi16>, tensor<7xi16>) outs(%empty : tensor<3x7xi1>) {
  ^bb0(%a: i16, %b: i16, %out: i1):
    %below = arith.cmpi ult, %a, %b : i16
    linalg.yield %below : i1
  } -> tensor<3x7xi1>
  return %mask : tensor<3x7xi1>
}
