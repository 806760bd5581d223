// A 3x3 convolution of 10x10 images that keeps their size.
func.func @main(%images: tensor<2x10x10x64xf16>, %filters: tensor<3x3x64x64xf16>) -> tensor<2x10x10x64xf16> {
  %zero = arith.constant 0.0 : f16
  %padded = tensor.pad %images low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%n: index, %y: index, %x: index, %c: index):
    tensor.yield %zero : f16
  } : tensor<2x10x10x64xf16> to tensor<2x12x12x64xf16>
  %empty = tensor.empty() : tensor<2x10x10x64xf16>
  %start = linalg.fill ins(%zero : f16) outs(%empty : tensor<2x10x10x64xf16>) -> tensor<2x10x10x64xf16>
  %result = linalg.conv_2d_nhwc_hwcf ins(%padded, %filters : tensor<2x12x12x64xf16>, tensor<3x3x64x64xf16>)
      outs(%start : tensor<2x10x10x64xf16>) -> tensor<2x10x10x64xf16>
  return %result : tensor<2x10x10x64xf16>
}
