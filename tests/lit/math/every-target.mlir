// An f64 function has the same bits in the last IR and on each processor, and needs no library.
// RUN: lockstep check %s --path %native,aarch64 --every-pass | FileCheck %s
// RUN: rm -rf %t && lockstep compile %s --target aarch64 -o %t
// RUN: llvm-nm --undefined-only %t/program.o | FileCheck %s --check-prefix=NEEDS --implicit-check-not=U
// NEEDS: U snprintf

// CHECK: verdict: agree
func.func @main(%x: tensor<37xf64>, %y: f64) -> (tensor<37xf64>, tensor<37xf64>, tensor<37xf64>, f64) {
  %root = math.cbrt %x : tensor<37xf64>
  %sine = math.sin %x : tensor<37xf64>
  %angle = math.atan2 %x, %root : tensor<37xf64>
  %called = call @tanh(%y) : (f64) -> f64
  return %root, %sine, %angle, %called : tensor<37xf64>, tensor<37xf64>, tensor<37xf64>, f64
}
func.func private @tanh(f64) -> f64
