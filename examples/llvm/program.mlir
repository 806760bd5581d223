// `softsign` is only declared here. A linked module or a call builder defines it.
func.func private @softsign(f32) -> f32

func.func @main(%x: tensor<8x100xf32>) -> tensor<8x100xf32> {
  %empty = tensor.empty() : tensor<8x100xf32>
  %y = linalg.map ins(%x : tensor<8x100xf32>) outs(%empty : tensor<8x100xf32>) (%element: f32, %unused: f32) {
    %result = func.call @softsign(%element) : (f32) -> f32
    linalg.yield %result : f32
  }
  return %y : tensor<8x100xf32>
}
