// Padded, strided, dilated and depthwise windows in both layouts.
func.func @main(%x: tensor<2x31x9x21xi8>, %f: tensor<13x31x3x3xi8>, %y: tensor<1x17x29x3xi16>,
                %g: tensor<3x2x3x19xi16>, %d: tensor<2x2x3xi16>)
    -> (tensor<2x13x5x11xi32>, tensor<1x13x14x19xi32>, tensor<1x16x28x3xi32>, tensor<2x13x2x5xi32>) {
  %one = arith.constant 1 : i8
  %padded = tensor.pad %x low[0, 0, 1, 1] high[0, 0, 1, 2] {
  ^bb0(%n: index, %c: index, %h: index, %w: index):
    tensor.yield %one : i8
  } : tensor<2x31x9x21xi8> to tensor<2x31x11x24xi8>
  %z0 = arith.constant dense<0> : tensor<2x13x5x11xi32>
  %strided = linalg.conv_2d_nchw_fchw {strides = dense<2> : tensor<2xi64>, dilations = dense<1> : tensor<2xi64>}
      ins(%padded, %f : tensor<2x31x11x24xi8>, tensor<13x31x3x3xi8>) outs(%z0 : tensor<2x13x5x11xi32>) -> tensor<2x13x5x11xi32>
  %z1 = arith.constant dense<0> : tensor<1x13x14x19xi32>
  %dilated = linalg.conv_2d_nhwc_hwcf {strides = dense<[1, 2]> : tensor<2xi64>, dilations = dense<2> : tensor<2xi64>}
      ins(%y, %g : tensor<1x17x29x3xi16>, tensor<3x2x3x19xi16>) outs(%z1 : tensor<1x13x14x19xi32>) -> tensor<1x13x14x19xi32>
  %z2 = arith.constant dense<0> : tensor<1x16x28x3xi32>
  %depthwise = linalg.depthwise_conv_2d_nhwc_hwc {strides = dense<1> : tensor<2xi64>, dilations = dense<1> : tensor<2xi64>}
      ins(%y, %d : tensor<1x17x29x3xi16>, tensor<2x2x3xi16>) outs(%z2 : tensor<1x16x28x3xi32>) -> tensor<1x16x28x3xi32>
  %window = tensor.empty() : tensor<3x3xi32>
  %z3 = arith.constant dense<-2147483648> : tensor<2x13x2x5xi32>
  %pooled = linalg.pooling_nchw_max {strides = dense<2> : tensor<2xi64>, dilations = dense<1> : tensor<2xi64>}
      ins(%strided, %window : tensor<2x13x5x11xi32>, tensor<3x3xi32>) outs(%z3 : tensor<2x13x2x5xi32>) -> tensor<2x13x2x5xi32>
  return %strided, %dilated, %depthwise, %pooled : tensor<2x13x5x11xi32>, tensor<1x13x14x19xi32>, tensor<1x16x28x3xi32>, tensor<2x13x2x5xi32>
}
