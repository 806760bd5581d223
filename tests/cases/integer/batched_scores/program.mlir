// A batched product between two reshapes, summed to a tensor of rank 0.
func.func @main(%q: tensor<6x4xi8>, %k: tensor<2x4x5xi8>) -> (tensor<30xi32>, tensor<i32>) {
  %heads = tensor.expand_shape %q [[0, 1], [2]] output_shape [2, 3, 4] : tensor<6x4xi8> into tensor<2x3x4xi8>
  %zeros = arith.constant dense<0> : tensor<2x3x5xi32>
  %scores = linalg.batch_matmul ins(%heads, %k : tensor<2x3x4xi8>, tensor<2x4x5xi8>) outs(%zeros : tensor<2x3x5xi32>) -> tensor<2x3x5xi32>
  %flat = tensor.collapse_shape %scores [[0, 1, 2]] : tensor<2x3x5xi32> into tensor<30xi32>
  %zero = arith.constant dense<0> : tensor<i32>
  %total = linalg.reduce { arith.addi } ins(%flat : tensor<30xi32>) outs(%zero : tensor<i32>) dimensions = [0]
  return %flat, %total : tensor<30xi32>, tensor<i32>
}
