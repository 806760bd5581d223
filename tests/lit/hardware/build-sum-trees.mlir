// Up to this pass, the lanes of a floating sum are added in order.
// RUN: lockstep check %s --path rtl --every-pass --json - | FileCheck %s --check-prefix=STEPS
// STEPS: "ran": "simulated"
// STEPS: "exact": true,
// STEPS: "pass": "streamtensor-vectorize-itensor",
// STEPS: "exact": false,
// STEPS: "pass": "lockstep-build-sum-trees",
// STEPS-NOT: "exact": false
// STEPS: "verdict": "agree"

// RUN: %before(lockstep-build-sum-trees) %s -o %t.mlir
// RUN: FileCheck %s --check-prefix=BEFORE --input-file=%t.mlir
// BEFORE: vector.multi_reduction <add>, {{.*}} [0] : vector<10x2xf32> to vector<2xf32>
// RUN: lockstep-opt %t.mlir --lockstep-build-sum-trees | FileCheck %s --implicit-check-not=addf
// CHECK: arith.addf {{.*}} : vector<10xf32>
// CHECK: arith.addf {{.*}} : vector<4xf32>
// CHECK-COUNT-3: arith.addf {{.*}} : vector<2xf32>

// Lanes may not skip terms that come between theirs.
// RUN: sed 's/i64: 2, 2, 5/i64: 2, 2, 1/' %s > %t.skips.mlir
// RUN: %exits 2 lockstep estimate %t.skips.mlir | FileCheck %s --check-prefix=SKIPS
// SKIPS: can be unrolled only if the reductions inside it are unrolled whole

func.func @main(%x: tensor<4x6x5xf32>, %start: tensor<4xf32>) -> tensor<4xf32> {
  %y = linalg.generic {lockstep.unroll = array<i64: 2, 2, 5>,
      indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i)>],
      iterator_types = ["parallel", "reduction", "reduction"]}
      ins(%x : tensor<4x6x5xf32>) outs(%start : tensor<4xf32>) {
  ^bb0(%term: f32, %sum: f32):
    %next = arith.addf %sum, %term : f32
    linalg.yield %next : f32
  } -> tensor<4xf32>
  return %y : tensor<4xf32>
}
