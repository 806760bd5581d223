// The same work by two instructions: a load that pads, and a plain multiply on scratchpad tiles.
// The load sees the whole image, so it may be of any size. No chip exists: the meanings stand in.
//   lockstep check program.mlir --intrinsics load_and_multiply.mlir --path interp,x86
!tile = tensor<10x10x32xf16>

func.func @load(%image: tensor<?x?x32xf16>, %top: index, %left: index) -> !tile attributes {lockstep.intrinsic} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f16
  %height = tensor.dim %image, %c0 : tensor<?x?x32xf16>
  %width = tensor.dim %image, %c1 : tensor<?x?x32xf16>
  %tile = tensor.generate {
  ^bb0(%y: index, %x: index, %c: index):
    %row = arith.addi %top, %y : index
    %column = arith.addi %left, %x : index
    // Compared as unsigned, a negative index is too large.
    %has_row = arith.cmpi ult, %row, %height : index
    %has_column = arith.cmpi ult, %column, %width : index
    %inside = arith.andi %has_row, %has_column : i1
    %value = scf.if %inside -> f16 {
      %pixel = tensor.extract %image[%row, %column, %c] : tensor<?x?x32xf16>
      scf.yield %pixel : f16
    } else {
      scf.yield %zero : f16
    }
    tensor.yield %value : f16
  } : !tile
  return %tile : !tile
}

func.func @clear() -> !tile attributes {lockstep.intrinsic} {
  %zeros = arith.constant dense<0.0> : !tile
  return %zeros : !tile
}

func.func @multiply(%image: !tile {lockstep.load = @load, lockstep.space = 1},
                    %weights: tensor<32x32xf16> {lockstep.space = 1, lockstep.strides = [32, 1]},
                    %sums: !tile {lockstep.space = 2, lockstep.alignment = 128}) -> !tile
    attributes {lockstep.intrinsic, lockstep.reset = @clear} {
  %result = linalg.contract
      indexing_maps = [affine_map<(y, x, f, c) -> (y, x, c)>, affine_map<(y, x, f, c) -> (c, f)>,
                       affine_map<(y, x, f, c) -> (y, x, f)>]
      ins(%image, %weights : !tile, tensor<32x32xf16>) outs(%sums : !tile) -> !tile
  return %result : !tile
}
