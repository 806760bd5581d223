// Passes change the signature only of a function that is private, and keep it only if it is called.
func.func private @inner(%unused: tensor<5xi32>, %x: tensor<5xi32>, %y: tensor<5xi32>) -> tensor<5xi32> {
  %product = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<5xi32>) outs(%y : tensor<5xi32>) {
  ^bb0(%a: i32, %b: i32):
    %c = arith.muli %a, %b : i32
    linalg.yield %c : i32
  } -> tensor<5xi32>
  return %product : tensor<5xi32>
}
func.func @main(%a: tensor<5xi32>, %x: tensor<5xi32>, %y: tensor<5xi32>) -> tensor<5xi32> {
  %product = call @inner(%a, %x, %y) : (tensor<5xi32>, tensor<5xi32>, tensor<5xi32>) -> tensor<5xi32>
  return %product : tensor<5xi32>
}
