// What the module computes: sum + a[0] * b[0] + ... + a[7] * b[7], on signed bytes.
func.func @dot(%a: tensor<8xi8>, %b: tensor<8xi8>, %sum: tensor<i32>) -> tensor<i32>
    attributes {lockstep.intrinsic = @dot8} {
  %next = linalg.dot ins(%a, %b : tensor<8xi8>, tensor<8xi8>) outs(%sum : tensor<i32>) -> tensor<i32>
  return %next : tensor<i32>
}

// The module of this name. Its ports are the clock, the enable, these operands and the result.
func.func private @dot8(vector<8xi8>, vector<8xi8>, i32) -> i32 attributes {
  lockstep.source = "dot8.sv", lockstep.latency = 3, lockstep.cost = {dsp = 8, lut = 160, ff = 115}}
