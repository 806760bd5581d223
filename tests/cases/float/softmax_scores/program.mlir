// A product's rounding passes through a maximum, an exponential, a sum and a division.
#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
func.func @main(%q: tensor<6x16xf32>, %k: tensor<16x21xf32>) -> tensor<6x21xf32> {
  %start = arith.constant dense<0.0> : tensor<6x21xf32>
  %scores = linalg.matmul ins(%q, %k : tensor<6x16xf32>, tensor<16x21xf32>) outs(%start : tensor<6x21xf32>) -> tensor<6x21xf32>
  %lowest = arith.constant dense<0xFF800000> : tensor<6xf32>
  %peaks = linalg.reduce { arith.maximumf } ins(%scores : tensor<6x21xf32>) outs(%lowest : tensor<6xf32>) dimensions = [1]
  %empty = tensor.empty() : tensor<6x21xf32>
  %powers = linalg.generic {indexing_maps = [#all, #row, #all], iterator_types = ["parallel", "parallel"]}
      ins(%scores, %peaks : tensor<6x21xf32>, tensor<6xf32>) outs(%empty : tensor<6x21xf32>) {
  ^bb0(%score: f32, %peak: f32, %out: f32):
    %below = arith.subf %score, %peak : f32
    %power = math.exp %below : f32
    linalg.yield %power : f32
  } -> tensor<6x21xf32>
  %zeros = arith.constant dense<0.0> : tensor<6xf32>
  %sums = linalg.reduce { arith.addf } ins(%powers : tensor<6x21xf32>) outs(%zeros : tensor<6xf32>) dimensions = [1]
  %y = linalg.generic {indexing_maps = [#all, #row, #all], iterator_types = ["parallel", "parallel"]}
      ins(%powers, %sums : tensor<6x21xf32>, tensor<6xf32>) outs(%empty : tensor<6x21xf32>) {
  ^bb0(%power: f32, %sum: f32, %out: f32):
    %share = arith.divf %power, %sum : f32
    linalg.yield %share : f32
  } -> tensor<6x21xf32>
  return %y : tensor<6x21xf32>
}
