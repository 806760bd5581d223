// A product, then an op on its result alone, then one that also takes an argument.
func.func @main(%a: tensor<3x5xi8>, %b: tensor<5x4xi8>, %c: tensor<3x4xi8>) -> tensor<3x4xi8> {
  %zeros = arith.constant dense<0> : tensor<3x4xi8>
  %threes = arith.constant dense<3> : tensor<3x4xi8>
  %0 = linalg.matmul ins(%a, %b : tensor<3x5xi8>, tensor<5x4xi8>) outs(%zeros : tensor<3x4xi8>) -> tensor<3x4xi8>
  %1 = linalg.mul ins(%0, %threes : tensor<3x4xi8>, tensor<3x4xi8>) outs(%c : tensor<3x4xi8>) -> tensor<3x4xi8>
  %2 = linalg.sub ins(%1, %c : tensor<3x4xi8>, tensor<3x4xi8>) outs(%c : tensor<3x4xi8>) -> tensor<3x4xi8>
  return %2 : tensor<3x4xi8>
}
