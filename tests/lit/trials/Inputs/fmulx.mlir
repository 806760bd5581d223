func.func @mul4(%a: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<4xf32> attributes {lockstep.intrinsic = @fmulx} {
  %c = arith.mulf %a, %b : tensor<4xf32>
  return %c : tensor<4xf32>
}
func.func private @fmulx(%a: vector<4xf32>, %b: vector<4xf32>) -> vector<4xf32> {
  %c = llvm.call_intrinsic "llvm.aarch64.neon.fmulx.v4f32"(%a, %b) : (vector<4xf32>, vector<4xf32>) -> vector<4xf32>
  return %c : vector<4xf32>
}
