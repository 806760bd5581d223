// Masters of 8 and 16 bits, with long bursts, with short last ones, and with single tokens.
#rows = affine_map<(i, j) -> (i, j)>
#columns = affine_map<(i, j) -> (j, i)>
func.func @main(%a: tensor<5x7xi8>, %b: tensor<7x5xi16>) -> (tensor<5x7xi8>, tensor<7x5xi16>, tensor<7x5xi8>) {
  %0 = tensor.empty() : tensor<5x7xi8>
  %1 = tensor.empty() : tensor<7x5xi16>
  %2 = tensor.empty() : tensor<7x5xi8>
  %results:3 = linalg.generic {lockstep.unroll = array<i64: 1, 1>,
      indexing_maps = [#rows, #columns, #rows, #columns, #columns], iterator_types = ["parallel", "parallel"]}
      ins(%a, %b : tensor<5x7xi8>, tensor<7x5xi16>)
      outs(%0, %1, %2 : tensor<5x7xi8>, tensor<7x5xi16>, tensor<7x5xi8>) {
  ^bb0(%left: i8, %right: i16, %x: i8, %y: i16, %z: i8):
    %wide = arith.extsi %left : i8 to i16
    %sum = arith.addi %wide, %right : i16
    %low = arith.trunci %sum : i16 to i8
    linalg.yield %low, %sum, %low : i8, i16, i8
  } -> (tensor<5x7xi8>, tensor<7x5xi16>, tensor<7x5xi8>)
  return %results#0, %results#1, %results#2 : tensor<5x7xi8>, tensor<7x5xi16>, tensor<7x5xi8>
}
