func.func @main(%x: tensor<1x6x6x2xi8>, %w: tensor<4x3x3x2xi8>) -> tensor<1x36xi8> {
  %bias = "tosa.const"() <{values = dense<[100, -2000, 0, 31]> : tensor<4xi32>}> : () -> tensor<4xi32>
  %x_zero = "tosa.const"() <{values = dense<-3> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zero = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %sums = tosa.conv2d %x, %w, %bias, %x_zero, %w_zero {acc_type = i32, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x6x6x2xi8>, tensor<4x3x3x2xi8>, tensor<4xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x6x6x4xi32>
  %multiplier = "tosa.const"() <{values = dense<[1073741824, 1500000000, 1900000000, 1200000001]> : tensor<4xi32>}> : () -> tensor<4xi32>
  %shift = "tosa.const"() <{values = dense<[38, 39, 39, 37]> : tensor<4xi8>}> : () -> tensor<4xi8>
  %sum_zero = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %y_zero = "tosa.const"() <{values = dense<-128> : tensor<1xi8>}> : () -> tensor<1xi8>
  %y = tosa.rescale %sums, %multiplier, %shift, %sum_zero, %y_zero {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = true, input_unsigned = false, output_unsigned = false}
    : (tensor<1x6x6x4xi32>, tensor<4xi32>, tensor<4xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x6x6x4xi8>
  %pooled = tosa.max_pool2d %y {kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
    : (tensor<1x6x6x4xi8>) -> tensor<1x3x3x4xi8>
  %shape = tosa.const_shape {values = dense<[1, 36]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %flat = tosa.reshape %pooled, %shape : (tensor<1x3x3x4xi8>, !tosa.shape<2>) -> tensor<1x36xi8>
  return %flat : tensor<1x36xi8>
}
