// Elementwise, with no latency, and with an op that our own hardware lacks.
func.func @hamming(%a: tensor<4xi16>, %b: tensor<4xi16>) -> tensor<4xi16>
    attributes {lockstep.intrinsic = @differing_bits} {
  %differ = arith.xori %a, %b : tensor<4xi16>
  %count = math.ctpop %differ : tensor<4xi16>
  return %count : tensor<4xi16>
}
func.func private @differing_bits(vector<4xi16>, vector<4xi16>) -> vector<4xi16>
    attributes {lockstep.source = "kinds.sv", lockstep.latency = 0, lockstep.cost = {lut = 100}}

// A reduction with no accumulator.
func.func @sad(%a: tensor<4xi8>, %b: tensor<4xi8>) -> tensor<i16>
    attributes {lockstep.intrinsic = @distance} {
  %zero = arith.constant dense<0> : tensor<i16>
  %sum = linalg.generic {
      indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>],
      iterator_types = ["reduction"]}
      ins(%a, %b : tensor<4xi8>, tensor<4xi8>) outs(%zero : tensor<i16>) {
  ^bb0(%x: i8, %y: i8, %s: i16):
    %high = arith.maxui %x, %y : i8
    %low = arith.minui %x, %y : i8
    %gap = arith.subi %high, %low : i8
    %wide = arith.extui %gap : i8 to i16
    %next = arith.addi %s, %wide : i16
    linalg.yield %next : i16
  } -> tensor<i16>
  return %sum : tensor<i16>
}
func.func private @distance(vector<4xi8>, vector<4xi8>) -> i16
    attributes {lockstep.source = "kinds.sv", lockstep.latency = 2, lockstep.cost = {lut = 90}}

// A tile of a product, with its accumulator first.
func.func @product(%c: tensor<2x3xi32>, %a: tensor<2x4xi8>, %b: tensor<4x3xi8>) -> tensor<2x3xi32>
    attributes {lockstep.intrinsic = @tile} {
  %next = linalg.matmul ins(%a, %b : tensor<2x4xi8>, tensor<4x3xi8>)
      outs(%c : tensor<2x3xi32>) -> tensor<2x3xi32>
  return %next : tensor<2x3xi32>
}
func.func private @tile(vector<6xi32>, vector<8xi8>, vector<12xi8>) -> vector<6xi32>
    attributes {lockstep.source = "kinds.sv", lockstep.latency = 1, lockstep.cost = {dsp = 24}}
