func.func @main(%x: tensor<3xbf16>, %y: tensor<3xbf16>) -> tensor<3xbf16> {
  %empty = tensor.empty() : tensor<3xbf16>
  %product = linalg.mul ins(%x, %y : tensor<3xbf16>, tensor<3xbf16>) outs(%empty : tensor<3xbf16>) -> tensor<3xbf16>
  return %product : tensor<3xbf16>
}
