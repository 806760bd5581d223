// One stream of 2 x 3 single elements goes to three results.
#same = affine_map<(i, j) -> (i, j)>
!t = tensor<2x3xi3>
func.func @main(%x: !t) -> (!t, !t, !t) {
  %empty = tensor.empty() : !t
  %y = linalg.generic {lockstep.unroll = array<i64: 1, 1>, indexing_maps = [#same, #same],
      iterator_types = ["parallel", "parallel"]} ins(%x : !t) outs(%empty : !t) {
  ^bb0(%value: i3, %out: i3):
    %twice = arith.addi %value, %value : i3
    linalg.yield %twice : i3
  } -> !t loc("twice")
  return %y, %y, %y : !t, !t, !t
}
