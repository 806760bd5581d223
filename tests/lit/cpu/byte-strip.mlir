// With AVX-512 the last strip has 41 bytes, and LLVM loops on the plain way to pad those.
// RUN: timeout 120 lockstep compile %s --target x86 --cpu skylake-avx512 -o %t
// RUN: lockstep check %s --path %native
func.func @main(%29: tensor<1x13x13xi8>, %arg1: tensor<1x13x13xi8>) -> tensor<1x13x13xf32> {
  %s30 = arith.constant -128 : i8
  %31 = tensor.pad %29 low[0, 1, 0] high[0, 0, 0] {
  ^bb0(%i0: index, %i1: index, %i2: index):
    tensor.yield %s30 : i8
  } : tensor<1x13x13xi8> to tensor<1x14x13xi8>
  %32 = tensor.empty() : tensor<2xi8>
  %s33 = arith.constant -128 : i8
  %34 = tensor.empty() : tensor<1x13x13xi8>
  %35 = linalg.fill ins(%s33 : i8) outs(%34 : tensor<1x13x13xi8>) -> tensor<1x13x13xi8>
  %36 = linalg.pooling_nwc_max {dilations = dense<[1]> : tensor<1xi64>, strides = dense<[1]> : tensor<1xi64>} ins(%31, %32 : tensor<1x14x13xi8>, tensor<2xi8>) outs(%35 : tensor<1x13x13xi8>) -> tensor<1x13x13xi8>
  %37 = arith.addi %36, %arg1 : tensor<1x13x13xi8>
  %38 = tensor.empty() : tensor<1x13x13xf32>
  %39 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%37 : tensor<1x13x13xi8>) outs(%38 : tensor<1x13x13xf32>) {
  ^bb0(%x: i8, %out: f32):
    %v0 = arith.constant 29 : i8
    %v1 = arith.muli %x, %v0 : i8
    %v2 = arith.constant 61 : i8
    %v3 = arith.remsi %v1, %v2 : i8
    %v4 = arith.sitofp %v3 : i8 to f32
    %v5 = arith.constant 0.0625 : f32
    %v6 = arith.mulf %v4, %v5 : f32
    linalg.yield %v6 : f32
  } -> tensor<1x13x13xf32>
  %40 = tensor.empty() : tensor<1x13x13xf32>
  %41 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%39 : tensor<1x13x13xf32>) outs(%40 : tensor<1x13x13xf32>) {
  ^bb0(%x: f32, %out: f32):
    %v0 = arith.constant 1.5 : f32
    %v1 = arith.mulf %x, %v0 : f32
    %v2 = math.floor %v1 : f32
    linalg.yield %v2 : f32
  } -> tensor<1x13x13xf32>
  return %41 : tensor<1x13x13xf32>
}
