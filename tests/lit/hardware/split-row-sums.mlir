// RUN: lockstep-opt %s --linalg-generalize-named-ops --lockstep-split-row-sums | FileCheck %s
// RUN: lockstep check %s --pipeline linalg-generalize-named-ops,lockstep-split-row-sums
// RUN: lockstep check %s --path rtl --dsp 32 --sets 1 --json - | FileCheck %s --check-prefix=STEP

// STEP: lockstep-split-row-sums

// CHECK: into tensor<2x16x32xf32>
// CHECK: iterator_types = ["parallel", "reduction", "parallel"]
// CHECK: ins(%{{.*}} : tensor<2x32xf32>) outs(%{{.*}} : tensor<2xf32>)
// A short row stays whole.
// CHECK: ins(%arg1 : tensor<2x64xf32>)
func.func @main(%long: tensor<2x512xf32>, %short: tensor<2x64xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  %start = arith.constant dense<3.0> : tensor<2xf32>
  %a = linalg.reduce { arith.addf } ins(%long : tensor<2x512xf32>) outs(%start : tensor<2xf32>) dimensions = [1]
  %b = linalg.reduce { arith.addf } ins(%short : tensor<2x64xf32>) outs(%start : tensor<2xf32>) dimensions = [1]
  return %a, %b : tensor<2xf32>, tensor<2xf32>
}
