// Values worked out from the specification's pseudocode, which no lowering has touched.
// RUN: lockstep run %s | FileCheck %s
func.func @main() -> (tensor<4xi8>, tensor<4xi8>, tensor<6xi8>, tensor<1x1x2x1xi8>, tensor<2xi8>,
                      tensor<1x1x3x1xi32>, tensor<2xf32>) {
  %zero8 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %zero32 = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>

  // A quarter of each. Single rounding takes ties up; double rounding first rounds the half.
  // CHECK: output_0: tensor<4xi8> = 1 2 -1 127
  // CHECK: output_1: tensor<4xi8> = 2 2 -2 127
  %x = "tosa.const"() <{values = dense<[5, 6, -6, 1000]> : tensor<4xi32>}> : () -> tensor<4xi32>
  %half = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %shift = "tosa.const"() <{values = dense<32> : tensor<1xi8>}> : () -> tensor<1xi8>
  %single = tosa.rescale %x, %half, %shift, %zero32, %zero8 {scale32 = true, rounding_mode = SINGLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false}
    : (tensor<4xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<4xi8>
  %double = tosa.rescale %x, %half, %shift, %zero32, %zero8 {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false}
    : (tensor<4xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<4xi8>

  // CHECK: output_2: tensor<6xi8> = 0 2 2 -2 127 -128
  %reals = "tosa.const"() <{values = dense<[0.5, 1.5, 2.5, -2.5, 300.0, 0xFF800000]> : tensor<6xf32>}> : () -> tensor<6xf32>
  %cast = tosa.cast %reals : (tensor<6xf32>) -> tensor<6xi8>

  // Padding is not counted, and a tie goes away from zero.
  // CHECK: output_3: tensor<1x1x2x1xi8> = -3 -4
  %row = "tosa.const"() <{values = dense<[[[[-3], [-4]]]]> : tensor<1x1x2x1xi8>}> : () -> tensor<1x1x2x1xi8>
  %mean = tosa.avg_pool2d %row, %zero8, %zero8 {acc_type = i32, kernel = array<i64: 1, 2>, pad = array<i64: 0, 0, 1, 0>, stride = array<i64: 1, 1>}
    : (tensor<1x1x2x1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x2x1xi8>

  // CHECK: output_4: tensor<2xi8> = 127 -5
  %edge = "tosa.const"() <{values = dense<[-128, 5]> : tensor<2xi8>}> : () -> tensor<2xi8>
  %negated = tosa.negate %edge, %zero8, %zero8 : (tensor<2xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<2xi8>

  // Integer results are scaled by both numerators.
  // CHECK: output_5: tensor<1x1x3x1xi32> = -6 -7 -8
  %scale = tosa.const_shape {values = dense<[1, 1, 2, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %none = tosa.const_shape {values = dense<0> : tensor<2xindex>} : () -> !tosa.shape<2>
  %resized = tosa.resize %row, %scale, %none, %none {mode = BILINEAR}
    : (tensor<1x1x2x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x1x3x1xi32>

  // Doubled until the count reaches 3, then negated by the branch that is taken.
  // CHECK: output_6: tensor<2xf32> = -8 -20
  %start = "tosa.const"() <{values = dense<[1.0, 2.5]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %one = "tosa.const"() <{values = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
  %three = "tosa.const"() <{values = dense<3> : tensor<1xi32>}> : () -> tensor<1xi32>
  %loop:2 = "tosa.while_loop"(%zero32, %start) ({
  ^bb0(%n: tensor<1xi32>, %y: tensor<2xf32>):
    %more = tosa.greater %three, %n : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi1>
    tosa.yield %more : tensor<1xi1>
  }, {
  ^bb0(%n: tensor<1xi32>, %y: tensor<2xf32>):
    %next = tosa.add %n, %one : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi32>
    %twice = tosa.add %y, %y : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
    tosa.yield %next, %twice : tensor<1xi32>, tensor<2xf32>
  }) : (tensor<1xi32>, tensor<2xf32>) -> (tensor<1xi32>, tensor<2xf32>)
  %done = tosa.equal %loop#0, %three : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi1>
  %chosen = "tosa.cond_if"(%done, %loop#1) ({
  ^bb0(%y: tensor<2xf32>):
    %twice = tosa.add %y, %y : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
    %minus = tosa.sub %y, %twice : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
    tosa.yield %minus : tensor<2xf32>
  }, {
  ^bb0(%y: tensor<2xf32>):
    tosa.yield %y : tensor<2xf32>
  }) : (tensor<1xi1>, tensor<2xf32>) -> tensor<2xf32>
  return %single, %double, %cast, %mean, %negated, %resized, %chosen
    : tensor<4xi8>, tensor<4xi8>, tensor<6xi8>, tensor<1x1x2x1xi8>, tensor<2xi8>, tensor<1x1x3x1xi32>, tensor<2xf32>
}

// The same through the lowering, which has control flow only here.
// RUN: lockstep check %s --path %native
