// Two outputs of a filter with three taps. Its operands overlap, and its sums round.
func.func @taps(%x: tensor<4xf32>, %w: tensor<3xf32>, %y: tensor<2xf32>) -> tensor<2xf32>
    attributes {lockstep.intrinsic} {
  %next = linalg.conv_1d ins(%x, %w : tensor<4xf32>, tensor<3xf32>)
      outs(%y : tensor<2xf32>) -> tensor<2xf32>
  return %next : tensor<2xf32>
}

func.func @scale(%x: tensor<4xi32>, %by: i32) -> tensor<4xi32> attributes {lockstep.intrinsic} {
  %all = tensor.splat %by : tensor<4xi32>
  %scaled = arith.muli %x, %all : tensor<4xi32>
  return %scaled : tensor<4xi32>
}
