// Maps that upstream's tiling gets wrong, a gather, an argmax and a sum scattered by its map.
#i = affine_map<(i) -> (i)>
func.func @main(%x: tensor<19xi32>, %a: tensor<13x19xi32>, %b: tensor<19x21xi32>)
    -> (tensor<38xi32>, tensor<13x21xi32>, tensor<19xi32>, tensor<13xi32>, tensor<13xindex>, tensor<31xi32>) {
  %e38 = tensor.empty() : tensor<38xi32>
  %twice = linalg.generic {indexing_maps = [affine_map<(i) -> (i floordiv 2)>, #i], iterator_types = ["parallel"]}
      ins(%x : tensor<19xi32>) outs(%e38 : tensor<38xi32>) {
  ^bb0(%v: i32, %out: i32):
    linalg.yield %v : i32
  } -> tensor<38xi32>
  %zeros = arith.constant dense<0> : tensor<13x21xi32>
  %reversed = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (18 - k, 20 - j)>, affine_map<(i, j, k) -> (i, j)>],
                              iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %b : tensor<13x19xi32>, tensor<19x21xi32>) outs(%zeros : tensor<13x21xi32>) {
  ^bb0(%p: i32, %q: i32, %out: i32):
    %0 = arith.muli %p, %q : i32
    %1 = arith.addi %out, %0 : i32
    linalg.yield %1 : i32
  } -> tensor<13x21xi32>
  %e19 = tensor.empty() : tensor<19xi32>
  %c13 = arith.constant 13 : index
  %gathered = linalg.generic {indexing_maps = [#i, #i], iterator_types = ["parallel"]}
      ins(%x : tensor<19xi32>) outs(%e19 : tensor<19xi32>) {
  ^bb0(%v: i32, %out: i32):
    %wide = arith.index_castui %v : i32 to index
    %row = arith.remui %wide, %c13 : index
    %column = linalg.index 0 : index
    %element = tensor.extract %a[%row, %column] : tensor<13x19xi32>
    linalg.yield %element : i32
  } -> tensor<19xi32>
  %lowest = arith.constant dense<-2147483648> : tensor<13xi32>
  %first = arith.constant dense<0> : tensor<13xindex>
  %best:2 = linalg.generic {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>, affine_map<(i, k) -> (i)>],
                            iterator_types = ["parallel", "reduction"]}
      ins(%a : tensor<13x19xi32>) outs(%lowest, %first : tensor<13xi32>, tensor<13xindex>) {
  ^bb0(%v: i32, %most: i32, %at: index):
    %k = linalg.index 1 : index
    %more = arith.cmpi sgt, %v, %most : i32
    %0 = arith.select %more, %v, %most : i32
    %1 = arith.select %more, %k, %at : index
    linalg.yield %0, %1 : i32, index
  } -> (tensor<13xi32>, tensor<13xindex>)
  %z31 = arith.constant dense<0> : tensor<31xi32>
  %diagonals = linalg.generic {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i + k)>],
                               iterator_types = ["reduction", "reduction"]}
      ins(%a : tensor<13x19xi32>) outs(%z31 : tensor<31xi32>) {
  ^bb0(%v: i32, %out: i32):
    %0 = arith.addi %out, %v : i32
    linalg.yield %0 : i32
  } -> tensor<31xi32>
  return %twice, %reversed, %gathered, %best#0, %best#1, %diagonals
      : tensor<38xi32>, tensor<13x21xi32>, tensor<19xi32>, tensor<13xi32>, tensor<13xindex>, tensor<31xi32>
}
