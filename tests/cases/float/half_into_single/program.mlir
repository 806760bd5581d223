// Products of f16 values are summed in f32.
func.func @main(%a: tensor<9x40xf16>, %x: tensor<40xf16>) -> tensor<9xf32> {
  %start = arith.constant dense<0.0> : tensor<9xf32>
  %y = linalg.matvec ins(%a, %x : tensor<9x40xf16>, tensor<40xf16>) outs(%start : tensor<9xf32>) -> tensor<9xf32>
  return %y : tensor<9xf32>
}
