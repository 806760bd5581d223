// No tile divides these extents, and the product is added to an argument.
func.func @main(%a: tensor<13x17xi8>, %b: tensor<17x11xi8>, %c: tensor<13x11xi32>) -> tensor<13x11xi32> {
  %d = linalg.matmul ins(%a, %b : tensor<13x17xi8>, tensor<17x11xi8>) outs(%c : tensor<13x11xi32>) -> tensor<13x11xi32>
  return %d : tensor<13x11xi32>
}
