func.func @main(%x: tensor<4x6xi32>, %y: tensor<4x6xi32>) -> tensor<4x6xi32> {
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %sum = tosa.add %x, %y : (tensor<4x6xi32>, tensor<4x6xi32>) -> tensor<4x6xi32>
  %product = tosa.mul %sum, %y, %shift : (tensor<4x6xi32>, tensor<4x6xi32>, tensor<1xi8>) -> tensor<4x6xi32>
  return %product : tensor<4x6xi32>
}
