// Channels come last, the padding is lopsided and not zero, and the window has gaps.
func.func @main(%x: tensor<2x7x6x3xi8>, %filter: tensor<3x2x3xi8>) -> tensor<2x6x3x3xi32> {
  %border = arith.constant -5 : i8
  %framed = tensor.pad %x low[0, 2, 0, 0] high[0, 1, 1, 0] {
  ^bb0(%n: index, %h: index, %w: index, %c: index):
    tensor.yield %border : i8
  } : tensor<2x7x6x3xi8> to tensor<2x10x7x3xi8>
  %start = arith.constant dense<0> : tensor<2x6x3x3xi32>
  %y = linalg.depthwise_conv_2d_nhwc_hwc {strides = dense<[1, 2]> : tensor<2xi64>, dilations = dense<[2, 1]> : tensor<2xi64>}
      ins(%framed, %filter : tensor<2x10x7x3xi8>, tensor<3x2x3xi8>) outs(%start : tensor<2x6x3x3xi32>) -> tensor<2x6x3x3xi32>
  return %y : tensor<2x6x3x3xi32>
}
