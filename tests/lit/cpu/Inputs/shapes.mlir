// Results that are arguments, constants, views or each other; scalars; calls; empty tensors.
ml_program.global private mutable @unused(dense<0> : tensor<i64>) : tensor<i64>
func.func private @double(%x: tensor<6x5xi32>) -> tensor<6x5xi32> {
  %y = arith.addi %x, %x : tensor<6x5xi32>
  return %y : tensor<6x5xi32>
}
func.func @main(%x: tensor<6x5xi32>, %s: i32, %none: tensor<0x3xi32>)
    -> (tensor<6x5xi32>, tensor<30xi32>, tensor<6x5xi32>, tensor<6x5xi32>, tensor<3x2xi32>, tensor<2xi32>, i32,
        tensor<12x5xi32>, tensor<6x5xi32>, tensor<0x3xi32>, tensor<5x6xi32>) {
  %y = call @double(%x) : (tensor<6x5xi32>) -> tensor<6x5xi32>
  %flat = tensor.collapse_shape %y [[0, 1]] : tensor<6x5xi32> into tensor<30xi32>
  %slice = tensor.extract_slice %y[1, 1] [3, 2] [2, 2] : tensor<6x5xi32> to tensor<3x2xi32>
  %table = arith.constant dense<[4, 5]> : tensor<2xi32>
  %c1 = arith.constant 1 : index
  %element = tensor.extract %y[%c1, %c1] : tensor<6x5xi32>
  %scalar = arith.addi %element, %s : i32
  %joined = tensor.concat dim(0) %x, %y : (tensor<6x5xi32>, tensor<6x5xi32>) -> tensor<12x5xi32>
  %patched = tensor.insert_slice %slice into %x[2, 3] [3, 2] [1, 1] : tensor<3x2xi32> into tensor<6x5xi32>
  %nothing = arith.muli %none, %none : tensor<0x3xi32>
  %empty = tensor.empty() : tensor<5x6xi32>
  %turned = linalg.transpose ins(%patched : tensor<6x5xi32>) outs(%empty : tensor<5x6xi32>) permutation = [1, 0]
  return %x, %flat, %y, %y, %slice, %table, %scalar, %joined, %patched, %nothing, %turned
      : tensor<6x5xi32>, tensor<30xi32>, tensor<6x5xi32>, tensor<6x5xi32>, tensor<3x2xi32>, tensor<2xi32>, i32,
        tensor<12x5xi32>, tensor<6x5xi32>, tensor<0x3xi32>, tensor<5x6xi32>
}
