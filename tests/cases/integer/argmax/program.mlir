// One reduction has two results, and reads its own loop index. The first of equal values wins.
func.func @main(%x: tensor<5x9xi8>) -> (tensor<5xi8>, tensor<5xi32>) {
  %lowest = arith.constant dense<-128> : tensor<5xi8>
  %zeros = arith.constant dense<0> : tensor<5xi32>
  %best, %where = linalg.generic {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>, affine_map<(i, k) -> (i)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<5x9xi8>) outs(%lowest, %zeros : tensor<5xi8>, tensor<5xi32>) {
  ^bb0(%v: i8, %most: i8, %at: i32):
    %k = linalg.index 1 : index
    %here = arith.index_cast %k : index to i32
    %better = arith.cmpi sgt, %v, %most : i8
    %next_most = arith.select %better, %v, %most : i8
    %next_at = arith.select %better, %here, %at : i32
    linalg.yield %next_most, %next_at : i8, i32
  } -> (tensor<5xi8>, tensor<5xi32>)
  return %best, %where : tensor<5xi8>, tensor<5xi32>
}
