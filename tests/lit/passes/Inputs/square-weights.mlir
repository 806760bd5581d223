func.func @main(%x: i32) -> (i32, tensor<2x2xi32>) {
  %weights = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
  %doubled = arith.addi %weights, %weights : tensor<2x2xi32>
  %four = arith.constant 4 : i32
  %less = arith.subi %x, %four : i32
  %part = arith.divsi %less, %four : i32
  return %part, %doubled : i32, tensor<2x2xi32>
}
