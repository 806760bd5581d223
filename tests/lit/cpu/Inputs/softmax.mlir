// On tensors, and on a buffer in place.
func.func @main(%x: tensor<5x7xf32>, %m: memref<3x11xf16>) -> tensor<5x7xf32> {
  %y = linalg.softmax dimension(0) ins(%x : tensor<5x7xf32>) outs(%x : tensor<5x7xf32>) -> tensor<5x7xf32>
  linalg.softmax dimension(1) ins(%m : memref<3x11xf16>) outs(%m : memref<3x11xf16>)
  return %y : tensor<5x7xf32>
}
