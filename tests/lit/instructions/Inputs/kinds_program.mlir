// No tile of kinds.mlir divides its op here, and the product has a transposed operand and a start.
func.func @main(%x: tensor<7x10xi8>, %y: tensor<5x10xi8>, %bias: tensor<7x5xi32>,
                %mask: tensor<7x5xi16>) -> (tensor<7x5xi32>, tensor<7x5xi16>) {
  %room = tensor.empty() : tensor<10x5xi8>
  %turned = linalg.transpose ins(%y : tensor<5x10xi8>) outs(%room : tensor<10x5xi8>) permutation = [1, 0]
  %product = linalg.matmul ins(%x, %turned : tensor<7x10xi8>, tensor<10x5xi8>)
      outs(%bias : tensor<7x5xi32>) -> tensor<7x5xi32>
  %zero = arith.constant dense<0> : tensor<7x5xi32>
  %relu = arith.maxsi %product, %zero : tensor<7x5xi32>

  %three = arith.constant dense<3> : tensor<7x5xi16>
  %distances = linalg.generic {
      indexing_maps = [affine_map<(i, k, j) -> (i, k)>, affine_map<(i, k, j) -> (j, k)>,
                       affine_map<(i, k, j) -> (i, j)>],
      iterator_types = ["parallel", "reduction", "parallel"]}
      ins(%x, %y : tensor<7x10xi8>, tensor<5x10xi8>) outs(%three : tensor<7x5xi16>) {
  ^bb0(%a: i8, %b: i8, %s: i16):
    %high = arith.maxui %a, %b : i8
    %low = arith.minui %a, %b : i8
    %gap = arith.subi %high, %low : i8
    %wide = arith.extui %gap : i8 to i16
    %next = arith.addi %s, %wide : i16
    linalg.yield %next : i16
  } -> tensor<7x5xi16>
  %differ = arith.xori %distances, %mask : tensor<7x5xi16>
  %count = math.ctpop %differ : tensor<7x5xi16>
  return %relu, %count : tensor<7x5xi32>, tensor<7x5xi16>
}
