// Reductions over no terms, and tensors with no elements.
func.func @main(%a: tensor<16x0xf32>, %b: tensor<0x24xf32>, %c: tensor<16x24xf32>, %s: tensor<16xf32>)
    -> (tensor<16x24xf32>, tensor<16xf32>, tensor<0x16xf32>) {
  %product = linalg.matmul ins(%a, %b : tensor<16x0xf32>, tensor<0x24xf32>) outs(%c : tensor<16x24xf32>) -> tensor<16x24xf32>
  %twice = arith.addf %a, %a : tensor<16x0xf32>
  %sums = linalg.reduce { arith.addf } ins(%twice : tensor<16x0xf32>) outs(%s : tensor<16xf32>) dimensions = [1]
  %empty = tensor.empty() : tensor<0x16xf32>
  %turned = linalg.transpose ins(%a : tensor<16x0xf32>) outs(%empty : tensor<0x16xf32>) permutation = [1, 0]
  return %product, %sums, %turned : tensor<16x24xf32>, tensor<16xf32>, tensor<0x16xf32>
}
