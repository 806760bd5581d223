// A Raspberry Pi in 32-bit mode has no fmulx. It has NEON's vmul, for which LLVM has no intrinsic.
// That flushes subnormals to zero, so checking warns.
//   lockstep check program.mlir --intrinsics vmul.mlir --path armv7 --cpu cortex-a53
func.func @mul4(%a: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<4xf32> attributes {lockstep.intrinsic = @vmul} {
  %c = arith.mulf %a, %b : tensor<4xf32>
  return %c : tensor<4xf32>
}

func.func private @vmul(%a: vector<4xf32>, %b: vector<4xf32>) -> vector<4xf32> {
  %c = llvm.inline_asm "vmul.f32 $0, $1, $2", "=w,w,w" %a, %b : (vector<4xf32>, vector<4xf32>) -> vector<4xf32>
  return %c : vector<4xf32>
}
