func.func @main(%x: vector<16xf32>) -> vector<16xf32> {
  %tiny = arith.constant dense<1.0e-6> : vector<16xf32>
  %small = arith.mulf %x, %tiny : vector<16xf32>
  %y = math.log1p %small : vector<16xf32>
  return %y : vector<16xf32>
}
