// Loops over buffers, with a scalar argument. Both buffers count as outputs.
func.func @main(%scale: f32, %a: memref<7x12xf32>, %y: memref<7xf32>) {
  affine.for %i = 0 to 7 {
    %start = affine.load %y[%i] : memref<7xf32>
    %sum = affine.for %j = 0 to 12 iter_args(%so_far = %start) -> f32 {
      %v = affine.load %a[%i, %j] : memref<7x12xf32>
      %term = arith.mulf %scale, %v : f32
      %next = arith.addf %so_far, %term : f32
      affine.yield %next : f32
    }
    affine.store %sum, %y[%i] : memref<7xf32>
  }
  return
}
