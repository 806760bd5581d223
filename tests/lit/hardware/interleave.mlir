// Outputs that take turns keep the adder busy, and every sum keeps its order.

// RUN: %before(lockstep-tile-generics) %s --lockstep-plan-tiles=dsp=10 | FileCheck %s --check-prefix=PLAN
// PLAN: lockstep.interleave = array<i64: 1, 7, 1>
// PLAN-SAME: lockstep.unroll = array<i64: 1, 2, 1>

// A start value is read in the first step alone, and a sum is written in the last.
// RUN: %before(lockstep-tile-generics) %s --lockstep-plan-tiles=dsp=10 --lockstep-tile-generics \
// RUN:   --streamtensor-convert-tensor-to-kernel | FileCheck %s --check-prefix=KERNEL
// KERNEL: %[[FIRST:.*]] = arith.cmpi eq, %[[K:.*]], %c0
// KERNEL: dataflow.itensor_read %{{.*}} if %[[FIRST]] : {{.*}} trips [3, 7], steps [1, 2]
// KERNEL: %[[LAST:.*]] = arith.cmpi eq, %[[K]], %c19
// KERNEL: dataflow.itensor_write %{{.*}} if %[[LAST]] : {{.*}} trips [3, 7], steps [1, 2]

// RUN: rm -rf %t && lockstep compile %s --target rtl --dsp 10 --keep -o %t
// RUN: cat %t/steps/*-lockstep-schedule-tasks.mlir | FileCheck %s --check-prefix=SCHEDULE
// SCHEDULE: dataflow.pipeline trips [3, 20, 7] interval 1
// RUN: lockstep check %s --path rtl --dsp 10 --every-pass | FileCheck %s
// CHECK: rtl simulated {{.*}} agree, exactly

// Three turns give an adder of seven cycles an interval of three.
// RUN: sed 's/generic {/&lockstep.interleave = array<i64: 3, 1, 1>, /' %s > %t.few.mlir
// RUN: rm -rf %t && lockstep compile %t.few.mlir --target rtl --dsp 10 --keep -o %t
// RUN: cat %t/steps/*-lockstep-schedule-tasks.mlir | FileCheck %s --check-prefix=FEW
// FEW: dataflow.pipeline trips [{{.*}}, 3] interval 3

// RUN: sed 's/generic {/&lockstep.interleave = array<i64: 1, 4, 1>, /' %s > %t.odd.mlir
// RUN: %exits 2 lockstep estimate %t.odd.mlir | FileCheck %s --check-prefix=ODD
// ODD: loop 1 needs an interleave factor that divides 14, got 4
// RUN: sed 's/generic {/&lockstep.interleave = array<i64: 1, 1, 2>, /' %s > %t.sum.mlir
// RUN: %exits 2 lockstep estimate %t.sum.mlir | FileCheck %s --check-prefix=SUM
// SUM: loop 2 is a reduction, and cannot be interleaved

func.func @main(%a: tensor<3x20xf32>, %b: tensor<20x14xf32>, %c: tensor<3x14xf32>) -> tensor<3x14xf32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>,
                                        affine_map<(i, j, k) -> (i, j)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %b : tensor<3x20xf32>, tensor<20x14xf32>) outs(%c : tensor<3x14xf32>) {
  ^bb0(%left: f32, %right: f32, %sum: f32):
    %product = arith.mulf %left, %right : f32
    %next = arith.addf %sum, %product : f32
    linalg.yield %next : f32
  } -> tensor<3x14xf32>
  return %y : tensor<3x14xf32>
}
