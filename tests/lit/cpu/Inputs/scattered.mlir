// Gathers and scatters, and the classes of floats that come from arbitrary bits.
func.func @main(%x: tensor<4x5x3xi16>, %slices: tensor<2x5xi16>)
    -> (tensor<2x1x5x1xi16>, tensor<4x5x3xi16>, tensor<4x5x3xi1>, tensor<4x5x3xi1>, tensor<4x5x3xf16>) {
  %at = arith.constant dense<[[3, 0], [1, 2]]> : tensor<2x2xi32>
  %taken = tensor.gather %x[%at] gather_dims([0, 2]) : (tensor<4x5x3xi16>, tensor<2x2xi32>) -> tensor<2x1x5x1xi16>
  %put = tensor.scatter %slices into %x[%at] scatter_dims([0, 2]) unique : (tensor<2x5xi16>, tensor<4x5x3xi16>, tensor<2x2xi32>) -> tensor<4x5x3xi16>
  %floats = tensor.bitcast %x : tensor<4x5x3xi16> to tensor<4x5x3xf16>
  %squares = arith.mulf %floats, %floats : tensor<4x5x3xf16>
  %infinite = math.isinf %squares : tensor<4x5x3xf16>
  %normal = math.isnormal %floats : tensor<4x5x3xf16>
  %low = arith.constant dense<-0.5> : tensor<4x5x3xf16>
  %high = arith.constant dense<9.0> : tensor<4x5x3xf16>
  %clamped = math.clampf %floats to [%low, %high] : tensor<4x5x3xf16>
  return %taken, %put, %infinite, %normal, %clamped
      : tensor<2x1x5x1xi16>, tensor<4x5x3xi16>, tensor<4x5x3xi1>, tensor<4x5x3xi1>, tensor<4x5x3xf16>
}
