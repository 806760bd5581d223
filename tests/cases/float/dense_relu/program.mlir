// A dense layer as PyTorch exports it: the bias comes after the product, and ReLU is a select.
func.func @main(%x: tensor<19x67xf32>, %w: tensor<67x37xf32>, %bias: tensor<37xf32>) -> tensor<19x37xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<19x37xf32>
  %start = linalg.fill ins(%zero : f32) outs(%empty : tensor<19x37xf32>) -> tensor<19x37xf32>
  %product = linalg.matmul ins(%x, %w : tensor<19x67xf32>, tensor<67x37xf32>) outs(%start : tensor<19x37xf32>) -> tensor<19x37xf32>
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%product, %bias : tensor<19x37xf32>, tensor<37xf32>) outs(%empty : tensor<19x37xf32>) {
  ^bb0(%p: f32, %b: f32, %out: f32):
    %sum = arith.addf %p, %b : f32
    %positive = arith.cmpf ugt, %sum, %zero : f32
    %r = arith.select %positive, %sum, %zero : f32
    linalg.yield %r : f32
  } -> tensor<19x37xf32>
  return %y : tensor<19x37xf32>
}
