// Three functions, with constants both inline and in a resource.
func.func private @shift(%x: tensor<8xi32>) -> tensor<8xi32> {
  %offsets = arith.constant dense<[3, -1, 4, -1, 5, -9, 2, -6]> : tensor<8xi32>
  %y = arith.addi %x, %offsets : tensor<8xi32>
  return %y : tensor<8xi32>
}
func.func private @quarter(%x: tensor<8xi32>) -> tensor<8xi32> {
  %four = arith.constant 4 : i32
  %empty = tensor.empty() : tensor<8xi32>
  %y = linalg.map ins(%x : tensor<8xi32>) outs(%empty : tensor<8xi32>)
    (%value: i32, %unused: i32) {
      %part = arith.divsi %value, %four : i32
      linalg.yield %part : i32
    }
  return %y : tensor<8xi32>
}
func.func @main(%x: tensor<8xi32>) -> tensor<8xi32> {
  %weights = arith.constant dense_resource<weights> : tensor<8xi32>
  %scaled = arith.muli %x, %weights : tensor<8xi32>
  %shifted = call @shift(%scaled) : (tensor<8xi32>) -> tensor<8xi32>
  %y = call @quarter(%shifted) : (tensor<8xi32>) -> tensor<8xi32>
  return %y : tensor<8xi32>
}
{-#
  dialect_resources: {
    builtin: {
      weights: "0x040000000100000003000000050000000700000009000000FFFFFFFFFDFFFFFFFBFFFFFF"
    }
  }
#-}
