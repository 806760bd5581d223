// Elements that do not fill their bytes, or that NumPy has no type for. One input is read twice.
!nibbles = tensor<3x5xi4>
!flags = tensor<3x5xi1>
!floats = tensor<4xf32>
!brains = tensor<4xbf16>
#each = affine_map<(i, j) -> (i, j)>
#transposed = affine_map<(i, j) -> (j, i)>
func.func @main(%x: !nibbles, %mask: !flags, %f: !floats, %b: !brains)
    -> (!nibbles, tensor<5x3xi1>, !floats, !brains) {
  %one = arith.constant 1 : i4
  %0 = tensor.empty() : !nibbles
  %chosen = linalg.generic {indexing_maps = [#each, #each, #each], iterator_types = ["parallel", "parallel"]}
      ins(%x, %mask : !nibbles, !flags) outs(%0 : !nibbles) {
  ^bb0(%value: i4, %flag: i1, %out: i4):
    %less = arith.subi %value, %one : i4
    %result = arith.select %flag, %less, %value : i4
    linalg.yield %result : i4
  } -> !nibbles loc("decrement")
  %1 = tensor.empty() : tensor<5x3xi1>
  %signs = linalg.generic {indexing_maps = [#transposed, #each], iterator_types = ["parallel", "parallel"]}
      ins(%x : !nibbles) outs(%1 : tensor<5x3xi1>) {
  ^bb0(%value: i4, %out: i1):
    %below = arith.cmpi slt, %value, %one : i4
    linalg.yield %below : i1
  } -> tensor<5x3xi1> loc("compare")
  %2 = tensor.empty() : !floats
  %negated = linalg.negf ins(%f : !floats) outs(%2 : !floats) -> !floats
  %3 = tensor.empty() : !brains
  %magnitudes = linalg.abs ins(%b : !brains) outs(%3 : !brains) -> !brains
  return %chosen, %signs, %negated, %magnitudes : !nibbles, tensor<5x3xi1>, !floats, !brains
}
