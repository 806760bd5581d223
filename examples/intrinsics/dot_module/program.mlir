// An int8 matmul. Its sums have 60 terms, which the module's eight do not divide.
func.func @main(%a: tensor<24x60xi8>, %b: tensor<60x16xi8>) -> tensor<24x16xi32> {
  %zero = arith.constant dense<0> : tensor<24x16xi32>
  %c = linalg.matmul ins(%a, %b : tensor<24x60xi8>, tensor<60x16xi8>)
      outs(%zero : tensor<24x16xi32>) -> tensor<24x16xi32>
  return %c : tensor<24x16xi32>
}
