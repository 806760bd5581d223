// A program that is written on vectors already.
func.func @main(%a: tensor<3x5xi32>, %b: memref<5x4xi32>, %c: vector<3x4xi32>) -> (vector<3x4xi32>, vector<3xi32>, vector<8xi32>) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 9 : i32
  %left = vector.transfer_read %a[%c0, %c0], %pad : tensor<3x5xi32>, vector<3x5xi32>
  %right = vector.transfer_read %b[%c0, %c0], %pad : memref<5x4xi32>, vector<5x4xi32>
  %product = vector.contract {indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>],
                              iterator_types = ["parallel", "parallel", "reduction"]}
      %left, %right, %c : vector<3x5xi32>, vector<5x4xi32> into vector<3x4xi32>
  %zeros = arith.constant dense<0> : vector<3xi32>
  %sums = vector.multi_reduction <add>, %product, %zeros [1] : vector<3x4xi32> to vector<3xi32>
  %padded = vector.transfer_read %b[%c0, %c0], %pad : memref<5x4xi32>, vector<8xi32>
  return %product, %sums, %padded : vector<3x4xi32>, vector<3xi32>, vector<8xi32>
}
