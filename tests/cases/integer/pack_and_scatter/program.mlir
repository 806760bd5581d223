// Packs with padding, writes a row at a stride, and unpacks again.
func.func @main(%x: tensor<5x7xi16>, %row: tensor<2xi16>) -> tensor<5x7xi16> {
  %one = arith.constant 1 : i16
  %empty = tensor.empty() : tensor<5x2x4xi16>
  %packed = linalg.pack %x padding_value(%one : i16) inner_dims_pos = [1] inner_tiles = [4] into %empty : tensor<5x7xi16> -> tensor<5x2x4xi16>
  %patched = tensor.insert_slice %row into %packed[3, 0, 1] [1, 1, 2] [1, 1, 2] : tensor<2xi16> into tensor<5x2x4xi16>
  %y = linalg.unpack %patched inner_dims_pos = [1] inner_tiles = [4] into %x : tensor<5x2x4xi16> -> tensor<5x7xi16>
  return %y : tensor<5x7xi16>
}
