// RUN: rm -rf %t && lockstep compile %s --target rtl --dsp 9 --keep -o %t
// RUN: cat %t/*/*comprehensive-bufferize.mlir | FileCheck %s
// RUN: lockstep check %s --path rtl --dsp 9 --every-pass

// A window of three padded rows, in a ring of six since it starts again with each image.
// CHECK: dataflow.buffer "{{.*}}" slide [2, 1, 6] : memref<1x1x3x34xi8>
func.func @main(%x: tensor<2x1x32x32xi8>) -> tensor<2x1x32x32xi32> {
  %filter = arith.constant dense<[[[[1, 2, 3], [-4, 5, 6], [7, -8, 9]]]]> : tensor<1x1x3x3xi8>
  %zeros = arith.constant dense<0> : tensor<2x1x32x32xi32>
  %edge = arith.constant 11 : i8
  %framed = tensor.pad %x low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%n: index, %c: index, %h: index, %w: index):
    tensor.yield %edge : i8
  } : tensor<2x1x32x32xi8> to tensor<2x1x34x34xi8>
  %y = linalg.conv_2d_nchw_fchw ins(%framed, %filter : tensor<2x1x34x34xi8>, tensor<1x1x3x3xi8>)
      outs(%zeros : tensor<2x1x32x32xi32>) -> tensor<2x1x32x32xi32>
  return %y : tensor<2x1x32x32xi32>
}
