// Elements narrower than a byte, and floats that the processor has to emulate.
func.func @main(%h: tensor<21xf16>, %g: tensor<21xf16>, %b: tensor<21xbf16>, %d: tensor<21xf64>,
                %mask: tensor<21xi1>, %n: tensor<21xi32>)
    -> (tensor<21xf16>, tensor<21xi1>, tensor<21xbf16>, tensor<21xf16>, tensor<21xi32>, tensor<21xbf16>) {
  %product = arith.mulf %h, %g : tensor<21xf16>
  %sum = arith.addf %product, %h : tensor<21xf16>
  %larger = arith.maxnumf %sum, %g : tensor<21xf16>
  %less = arith.cmpf olt, %h, %g : tensor<21xf16>
  %both = arith.xori %less, %mask : tensor<21xi1>
  %short = arith.truncf %d : tensor<21xf64> to tensor<21xbf16>
  %square = arith.mulf %b, %short : tensor<21xbf16>
  %least = arith.minimumf %square, %b : tensor<21xbf16>
  %chosen = arith.select %both, %least, %square : tensor<21xi1>, tensor<21xbf16>
  %half = arith.truncf %d : tensor<21xf64> to tensor<21xf16>
  %nibble = arith.trunci %n : tensor<21xi32> to tensor<21xi4>
  %wide = arith.extsi %nibble : tensor<21xi4> to tensor<21xi32>
  %other = arith.extui %nibble : tensor<21xi4> to tensor<21xi32>
  %mixed = arith.muli %wide, %other : tensor<21xi32>
  %converted = arith.sitofp %n : tensor<21xi32> to tensor<21xbf16>
  return %larger, %both, %chosen, %half, %mixed, %converted
      : tensor<21xf16>, tensor<21xi1>, tensor<21xbf16>, tensor<21xf16>, tensor<21xi32>, tensor<21xbf16>
}
