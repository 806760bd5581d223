// Negates 4,096 bits in every cycle.
#same = affine_map<(i, j) -> (i, j)>
func.func @main(%x: tensor<70x64xi64>) -> tensor<70x64xi64> {
  %empty = tensor.empty() : tensor<70x64xi64>
  %y = linalg.generic {lockstep.unroll = array<i64: 1, 64>, indexing_maps = [#same, #same],
      iterator_types = ["parallel", "parallel"]}
      ins(%x : tensor<70x64xi64>) outs(%empty : tensor<70x64xi64>) {
  ^bb0(%value: i64, %out: i64):
    %zero = arith.constant 0 : i64
    %negated = arith.subi %zero, %value : i64
    linalg.yield %negated : i64
  } -> tensor<70x64xi64>
  return %y : tensor<70x64xi64>
}
