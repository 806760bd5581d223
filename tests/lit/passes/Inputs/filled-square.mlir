func.func @main(%x: i32) -> tensor<3xi32> {
  %square = example.square %x : i32
  %empty = tensor.empty() : tensor<3xi32>
  %filled = linalg.fill ins(%square : i32) outs(%empty : tensor<3xi32>) -> tensor<3xi32>
  return %filled : tensor<3xi32>
}
