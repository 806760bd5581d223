// RUN: lockstep-opt %s --lockstep-lower-vectors | FileCheck %s --implicit-check-not=vector.multi_reduction --implicit-check-not=vector.contract

// CHECK-LABEL: func.func @sums
// CHECK-COUNT-2: arith.addf {{.*}} : vector<4xf32>
func.func @sums(%x: vector<2x4xf32>, %start: vector<4xf32>) -> vector<4xf32> {
  %y = vector.multi_reduction <add>, %x, %start [0] : vector<2x4xf32> to vector<4xf32>
  return %y : vector<4xf32>
}

// CHECK-LABEL: func.func @product
// CHECK:       vector.fma
func.func @product(%a: vector<2x2xf32>, %c: vector<2x2xf32>) -> vector<2x2xf32> {
  %d = vector.contract {indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>],
                        iterator_types = ["parallel", "parallel", "reduction"]}
      %a, %a, %c : vector<2x2xf32>, vector<2x2xf32> into vector<2x2xf32>
  return %d : vector<2x2xf32>
}
