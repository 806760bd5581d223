// 70 products: eighteen uses of a four-lane instruction, the last one padded.
func.func @main(%a: tensor<70xf32>, %b: tensor<70xf32>) -> tensor<70xf32> {
  %empty = tensor.empty() : tensor<70xf32>
  %c = linalg.mul ins(%a, %b : tensor<70xf32>, tensor<70xf32>) outs(%empty : tensor<70xf32>) -> tensor<70xf32>
  return %c : tensor<70xf32>
}
