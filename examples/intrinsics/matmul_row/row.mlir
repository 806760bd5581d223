// One row times a 16x16 matrix. It has no implementation, so its meaning stands in.
//   lockstep check program.mlir --intrinsics row.mlir --path interp,x86
func.func @row(%a: tensor<1x16xf32>, %b: tensor<16x16xf32>, %c: tensor<1x16xf32>) -> tensor<1x16xf32>
    attributes {lockstep.intrinsic} {
  %d = linalg.matmul ins(%a, %b : tensor<1x16xf32>, tensor<16x16xf32>) outs(%c : tensor<1x16xf32>) -> tensor<1x16xf32>
  return %d : tensor<1x16xf32>
}
