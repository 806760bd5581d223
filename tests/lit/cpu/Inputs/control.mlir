// Tensors carried round loops and through branches, and tiles of a size known only at run time.
func.func @main(%x: tensor<21xi32>, %y: tensor<21xi32>, %flag: i1) -> (tensor<21xi32>, tensor<21xi32>, tensor<21xi32>, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %c21 = arith.constant 21 : index
  %pair:2 = scf.for %i = %c0 to %c5 step %c1 iter_args(%a = %x, %b = %y) -> (tensor<21xi32>, tensor<21xi32>) {
    %sum = arith.addi %a, %b : tensor<21xi32>
    scf.yield %b, %sum : tensor<21xi32>, tensor<21xi32>
  }
  %chosen = scf.if %flag -> tensor<21xi32> {
    %square = arith.muli %pair#0, %pair#0 : tensor<21xi32>
    scf.yield %square : tensor<21xi32>
  } else {
    scf.yield %x : tensor<21xi32>
  }
  %tiled = scf.for %i = %c0 to %c21 step %c5 iter_args(%out = %x) -> tensor<21xi32> {
    %size = affine.min affine_map<(i) -> (5, 21 - i)>(%i)
    %part = tensor.extract_slice %y[%i] [%size] [1] : tensor<21xi32> to tensor<?xi32>
    %empty = tensor.empty(%size) : tensor<?xi32>
    %square = linalg.mul ins(%part, %part : tensor<?xi32>, tensor<?xi32>) outs(%empty : tensor<?xi32>) -> tensor<?xi32>
    %next = tensor.insert_slice %square into %out[%i] [%size] [1] : tensor<?xi32> into tensor<21xi32>
    scf.yield %next : tensor<21xi32>
  }
  %one = arith.constant 1 : i32
  %limit = arith.constant 100 : i32
  %power = scf.while (%n = %one) : (i32) -> i32 {
    %more = arith.cmpi slt, %n, %limit : i32
    scf.condition(%more) %n : i32
  } do {
  ^bb0(%n: i32):
    %next = arith.addi %n, %n : i32
    scf.yield %next : i32
  }
  return %pair#1, %chosen, %tiled, %power : tensor<21xi32>, tensor<21xi32>, tensor<21xi32>, i32
}
