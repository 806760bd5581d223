func.func @main(%x: tensor<3x7xf32>) -> (tensor<3x7xf32>, tensor<3x7xf32>, tensor<3x7xf32>, tensor<3x7xf32>) {
  %empty = tensor.empty() : tensor<3x7xf32>
  %softmax = linalg.softmax dimension(1) ins(%x : tensor<3x7xf32>) outs(%empty : tensor<3x7xf32>) -> tensor<3x7xf32>
  %tanh = math.tanh %x : tensor<3x7xf32>
  %erf = math.erf %tanh : tensor<3x7xf32>
  %root = math.rsqrt %softmax : tensor<3x7xf32>
  %three = arith.constant dense<3> : tensor<3x7xi64>
  %cube = math.fpowi %x, %three : tensor<3x7xf32>, tensor<3x7xi64>
  %even = math.roundeven %cube : tensor<3x7xf32>
  return %softmax, %erf, %root, %even : tensor<3x7xf32>, tensor<3x7xf32>, tensor<3x7xf32>, tensor<3x7xf32>
}
