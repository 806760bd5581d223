// Functions that are expanded into arithmetic.
func.func @main(%x: tensor<3x7xf32>) -> (tensor<3x7xf32>, tensor<3x7xf32>, tensor<3x7xf32>, tensor<3x7xf32>) {
  %tanh = math.tanh %x : tensor<3x7xf32>
  %exp = math.exp %tanh : tensor<3x7xf32>
  %erf = math.erf %tanh : tensor<3x7xf32>
  %root = math.rsqrt %exp : tensor<3x7xf32>
  %three = arith.constant dense<3> : tensor<3x7xi64>
  %cube = math.fpowi %x, %three : tensor<3x7xf32>, tensor<3x7xi64>
  return %exp, %erf, %root, %cube : tensor<3x7xf32>, tensor<3x7xf32>, tensor<3x7xf32>, tensor<3x7xf32>
}
