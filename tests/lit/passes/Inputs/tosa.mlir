func.func @main(%x: tensor<1x2x4xf32>) -> (tensor<1x2x3xf32>, tensor<1x2x3xf32>) {
  %real, %imaginary = tosa.rfft2d %x : (tensor<1x2x4xf32>) -> (tensor<1x2x3xf32>, tensor<1x2x3xf32>)
  return %real, %imaginary : tensor<1x2x3xf32>, tensor<1x2x3xf32>
}
