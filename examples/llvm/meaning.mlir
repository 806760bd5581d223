// What `softsign` has to compute. With this, it is tried on samples and the program can be checked.
func.func @softsign_meaning(%x: f32) -> f32 attributes {lockstep.intrinsic = @softsign} {
  %one = arith.constant 1.0 : f32
  %size = math.absf %x : f32
  %divisor = arith.addf %size, %one : f32
  %y = arith.divf %x, %divisor : f32
  return %y : f32
}
func.func private @softsign(f32) -> f32
