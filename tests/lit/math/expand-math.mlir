// RUN: lockstep-opt %s --lockstep-expand-math | FileCheck %s --implicit-check-not=math.exp \
// RUN:   --implicit-check-not=math.sin --implicit-check-not=math.cos --implicit-check-not=llvm.intr

// CHECK-LABEL: @narrow_vectors
// CHECK:       arith.extf %{{.*}} : vector<4xbf16> to vector<4xf32>
// CHECK:       arith.truncf %{{.*}} : vector<4xf32> to vector<4xbf16>
func.func @narrow_vectors(%x: vector<4xbf16>) -> vector<4xbf16> {
  %y = math.exp %x : vector<4xbf16>
  return %y : vector<4xbf16>
}

// CHECK-LABEL: @square
// CHECK-SAME:  (%[[X:.*]]: f32)
// CHECK-NEXT:  %[[Y:.*]] = arith.mulf %[[X]], %[[X]]
// CHECK-NEXT:  return %[[Y]]
func.func @square(%x: f32) -> f32 {
  %two = arith.constant 2 : i64
  %y = math.fpowi %x, %two : f32, i64
  return %y : f32
}

// The two share one reduction, which has three wide multiplications.
// CHECK-LABEL: @sine_and_cosine
// CHECK-COUNT-3: arith.muli
// CHECK-NOT:   arith.muli
func.func @sine_and_cosine(%x: f32) -> (f32, f32) {
  %sin, %cos = math.sincos %x : f32
  return %sin, %cos : f32, f32
}

// Only a call with the C library's types is the library's function.
// CHECK-LABEL: @lower_levels
// CHECK-NOT:   call @erff
// CHECK:       call @erf(
func.func @lower_levels(%x: f32) -> f32 {
  %y = llvm.intr.log(%x) : (f32) -> f32
  %z = call @erff(%y) : (f32) -> f32
  %w = call @erf(%z) : (f32) -> f32
  return %w : f32
}
func.func private @erff(f32) -> f32
func.func private @erf(f32) -> f32
