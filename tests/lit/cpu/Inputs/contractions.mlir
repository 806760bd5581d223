// Prime extents, so that every loop has a remainder; a transposed operand; mixed signs; a batch.
func.func @main(%a: tensor<13x263xi8>, %b: tensor<263x37xi8>, %bt: tensor<37x263xi8>,
                %x: tensor<2x17x5xf32>, %y: tensor<2x5x23xf32>, %v: tensor<263xi8>)
    -> (tensor<13x37xi32>, tensor<13x37xi32>, tensor<2x17x23xf32>, tensor<13xi32>, tensor<i32>) {
  %zeros = arith.constant dense<0> : tensor<13x37xi32>
  %signed = linalg.matmul ins(%a, %b : tensor<13x263xi8>, tensor<263x37xi8>) outs(%zeros : tensor<13x37xi32>) -> tensor<13x37xi32>
  %unsigned = linalg.matmul
      indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (j, k)>, affine_map<(i, j, k) -> (i, j)>]
      {cast = #linalg.type_fn<cast_unsigned>}
      ins(%a, %bt : tensor<13x263xi8>, tensor<37x263xi8>) outs(%signed : tensor<13x37xi32>) -> tensor<13x37xi32>
  %ones = arith.constant dense<1.0> : tensor<2x17x23xf32>
  %batch = linalg.batch_matmul ins(%x, %y : tensor<2x17x5xf32>, tensor<2x5x23xf32>) outs(%ones : tensor<2x17x23xf32>) -> tensor<2x17x23xf32>
  %column = arith.constant dense<3> : tensor<13xi32>
  %product = linalg.matvec ins(%a, %v : tensor<13x263xi8>, tensor<263xi8>) outs(%column : tensor<13xi32>) -> tensor<13xi32>
  %start = arith.constant dense<5> : tensor<i32>
  %dot = linalg.dot ins(%v, %v : tensor<263xi8>, tensor<263xi8>) outs(%start : tensor<i32>) -> tensor<i32>
  return %signed, %unsigned, %batch, %product, %dot : tensor<13x37xi32>, tensor<13x37xi32>, tensor<2x17x23xf32>, tensor<13xi32>, tensor<i32>
}
