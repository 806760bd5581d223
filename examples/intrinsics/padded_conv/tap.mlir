// An accelerator's instruction that applies one tap of a 3x3 filter, and pads by itself.
//   lockstep check program.mlir --intrinsics tap.mlir --path interp,x86
!tile = tensor<10x10x32xf16>
!tile_ref = memref<10x10x32xf16, strided<[?, ?, 1], offset: ?>>

// sums[y, x, f] += image[y + ry - 1, x + rx - 1, c] * weights[c, f], reading zero outside the tile.
func.func @tap(%image: !tile, %weights: tensor<32x32xf16>, %sums: !tile,
               %ry: index {lockstep.range = [0, 2]}, %rx: index {lockstep.range = [0, 2]}) -> !tile
    attributes {lockstep.intrinsic = @accelerator_tap} {
  %zero = arith.constant 0.0 : f16
  %padded = tensor.pad %image low[1, 1, 0] high[1, 1, 0] {
  ^bb0(%y: index, %x: index, %c: index):
    tensor.yield %zero : f16
  } : !tile to tensor<12x12x32xf16>
  %shifted = tensor.extract_slice %padded[%ry, %rx, 0] [10, 10, 32] [1, 1, 1] : tensor<12x12x32xf16> to !tile
  %result = linalg.contract
      indexing_maps = [affine_map<(y, x, f, c) -> (y, x, c)>, affine_map<(y, x, f, c) -> (c, f)>,
                       affine_map<(y, x, f, c) -> (y, x, f)>]
      ins(%shifted, %weights : !tile, tensor<32x32xf16>) outs(%sums : !tile) -> !tile
  return %result : !tile
}

func.func private @accelerator_tap(!tile_ref, memref<32x32xf16>, !tile_ref, index, index)
    attributes {lockstep.source = "tap.c"}
