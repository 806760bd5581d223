func.func @main(%x: tensor<14xf32>, %w: tensor<6xf32>, %y: tensor<9xf32>, %n: tensor<10xi32>)
    -> (tensor<9xf32>, tensor<10xi32>) {
  %filtered = linalg.conv_1d ins(%x, %w : tensor<14xf32>, tensor<6xf32>)
      outs(%y : tensor<9xf32>) -> tensor<9xf32>
  %seven = arith.constant dense<7> : tensor<10xi32>
  %scaled = arith.muli %n, %seven : tensor<10xi32>
  return %filtered, %scaled : tensor<9xf32>, tensor<10xi32>
}
