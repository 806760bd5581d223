func.func @main(%a: tensor<16xf32>, %b: tensor<16xf32>) -> tensor<16xf32> {
  %c = arith.mulf %a, %b : tensor<16xf32>
  return %c : tensor<16xf32>
}
