// AArch64's plain multiply, by inline assembly. It equals its meaning on every value.
//   lockstep check program.mlir --intrinsics fmul.mlir --path aarch64
func.func @mul4(%a: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<4xf32> attributes {lockstep.intrinsic = @fmul} {
  %c = arith.mulf %a, %b : tensor<4xf32>
  return %c : tensor<4xf32>
}

func.func private @fmul(%a: vector<4xf32>, %b: vector<4xf32>) -> vector<4xf32> {
  %c = llvm.inline_asm "fmul $0.4s, $1.4s, $2.4s", "=w,w,w" %a, %b : (vector<4xf32>, vector<4xf32>) -> vector<4xf32>
  return %c : vector<4xf32>
}
