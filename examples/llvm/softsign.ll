; lockstep check program.mlir --link softsign.ll --intrinsics meaning.mlir --path x86,cuda
declare float @llvm.fabs.f32(float)

define float @softsign(float %x) {
  %size = call float @llvm.fabs.f32(float %x)
  %divisor = fadd float %size, 1.0
  %y = fdiv float %x, %divisor
  ret float %y
}
