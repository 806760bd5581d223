// Scales for a tensor, an axis and a block. Most inputs lie outside what the storage holds.
!whole = !quant.uniform<i8:f32, 0.03:-5>
!rows = !quant.uniform<u8<1:200>:f32:0, {0.5:10, 0.02:100, 0.001:7, 2.0:1}>
!blocks = !quant.uniform<i8:f32:{0:2, 1:3}, {{0.1:1, 0.2:2}, {0.03:3, 0.4:-4}}>
func.func @main(%x: tensor<4x6xf32>, %y: f32) -> (tensor<4x6xf32>, tensor<4x6xi8>, tensor<4x6xf32>, f32) {
  %0 = quant.qcast %x : tensor<4x6xf32> to tensor<4x6x!whole>
  %1 = quant.dcast %0 : tensor<4x6x!whole> to tensor<4x6xf32>
  %2 = quant.qcast %x : tensor<4x6xf32> to tensor<4x6x!rows>
  %3 = quant.scast %2 : tensor<4x6x!rows> to tensor<4x6xi8>
  %4 = quant.qcast %x : tensor<4x6xf32> to tensor<4x6x!blocks>
  %5 = quant.dcast %4 : tensor<4x6x!blocks> to tensor<4x6xf32>
  %6 = quant.qcast %y : f32 to !whole
  %7 = quant.dcast %6 : !whole to f32
  return %1, %3, %5, %7 : tensor<4x6xf32>, tensor<4x6xi8>, tensor<4x6xf32>, f32
}
