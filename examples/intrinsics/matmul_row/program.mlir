// No size is a multiple of the instruction's, so the remainders are padded.
func.func @main(%a: tensor<37x50xf32>, %b: tensor<50x19xf32>, %c: tensor<37x19xf32>) -> tensor<37x19xf32> {
  %d = linalg.matmul ins(%a, %b : tensor<37x50xf32>, tensor<50x19xf32>) outs(%c : tensor<37x19xf32>) -> tensor<37x19xf32>
  return %d : tensor<37x19xf32>
}
