// A strided convolution over a padded image, in f64.
func.func @main(%x: tensor<1x3x9x9xf64>, %filters: tensor<5x3x3x3xf64>) -> tensor<1x5x5x5xf64> {
  %zero = arith.constant 0.0 : f64
  %framed = tensor.pad %x low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%n: index, %c: index, %h: index, %w: index):
    tensor.yield %zero : f64
  } : tensor<1x3x9x9xf64> to tensor<1x3x11x11xf64>
  %start = arith.constant dense<0.0> : tensor<1x5x5x5xf64>
  %y = linalg.conv_2d_nchw_fchw {strides = dense<2> : tensor<2xi64>, dilations = dense<1> : tensor<2xi64>}
      ins(%framed, %filters : tensor<1x3x11x11xf64>, tensor<5x3x3x3xf64>) outs(%start : tensor<1x5x5x5xf64>) -> tensor<1x5x5x5xf64>
  return %y : tensor<1x5x5x5xf64>
}
