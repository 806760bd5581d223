// RUN: lockstep-opt %s --split-input-file --verify-diagnostics --lockstep-check-cpu-support

// expected-error @below {{'tensor<?xf32>', whose shape is dynamic}}
func.func @main(%x: tensor<?xf32>) {
  return
}

// -----
// expected-error @below {{use row-major buffers}}
func.func @main(%x: memref<4xf32, strided<[2]>>) {
  return
}

// -----
func.func @main(%x: f32) -> f32 {
  // expected-error @below {{a CPU cannot compute with 'f8E5M2'}}
  %small = arith.truncf %x : f32 to f8E5M2
  %y = arith.extf %small : f8E5M2 to f32
  return %y : f32
}

// -----
func.func private @elsewhere()
func.func @main() {
  // expected-error @below {{'elsewhere' has no body}}
  call @elsewhere() : () -> ()
  return
}

// -----
// expected-error @below {{is larger than a process's memory can be}}
func.func @main(%x: tensor<4000000000x4000000000xf32>) {
  return
}

// -----
func.func @main(%x: memref<8xi1>, %i: index) -> vector<8xi1> {
  // expected-error @below {{loads and stores vectors only of 8, 16, 32, 64 or 128-bit elements}}
  %bits = vector.load %x[%i] : memref<8xi1>, vector<8xi1>
  return %bits : vector<8xi1>
}
