func.func @main(%x: tensor<?x?xf32>, %s: f32, %n: index, %m: memref<4xi32>) -> (tensor<?x?xf32>, f32, index, tensor<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = tensor.dim %x, %c0 : tensor<?x?xf32>
  %b = tensor.dim %x, %c1 : tensor<?x?xf32>
  %e = tensor.empty(%b, %a) : tensor<?x?xf32>
  %t = linalg.transpose ins(%x : tensor<?x?xf32>) outs(%e : tensor<?x?xf32>) permutation = [1, 0]
  %q = arith.mulf %s, %s : f32
  %k = arith.addi %n, %a : index
  %i = arith.index_cast %k : index to i32
  memref.store %i, %m[%c1] : memref<4xi32>
  return %t, %q, %k, %x : tensor<?x?xf32>, f32, index, tensor<?x?xf32>
}
