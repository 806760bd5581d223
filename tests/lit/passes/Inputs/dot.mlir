func.func @main(%a: tensor<8x24xf32>, %b: tensor<24xf32>) -> tensor<8xf32> {
  %zeros = arith.constant dense<0.0> : tensor<8xf32>
  %sums = linalg.generic {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>],
                          iterator_types = ["parallel", "reduction"]}
      ins(%a, %b : tensor<8x24xf32>, tensor<24xf32>) outs(%zeros : tensor<8xf32>) {
  ^bb0(%x: f32, %y: f32, %sum: f32):
    %product = arith.mulf %x, %y : f32
    %next = arith.addf %sum, %product : f32
    linalg.yield %next : f32
  } -> tensor<8xf32>
  return %sums : tensor<8xf32>
}
