// Loops on buffers that the program updates, with views that overlap.
#i = affine_map<(i) -> (i)>
memref.global "private" constant @steps : memref<3xi32> = dense<[1, 2, 3]>
func.func @main(%a: memref<13x7xi32>, %b: memref<7x19xi32>, %c: memref<13x19xi32>, %line: memref<40xi32>) -> i32 {
  %copy = memref.alloc() : memref<7x19xi32>
  memref.copy %b, %copy : memref<7x19xi32> to memref<7x19xi32>
  %steps = memref.get_global @steps : memref<3xi32>
  affine.for %i = 0 to 7 {
    affine.for %j = 0 to 19 {
      %0 = affine.load %copy[%i, %j] : memref<7x19xi32>
      %1 = affine.load %steps[%j mod 3] : memref<3xi32>
      %2 = arith.addi %0, %1 : i32
      affine.store %2, %copy[%i, %j] : memref<7x19xi32>
    }
  }
  linalg.matmul ins(%a, %copy : memref<13x7xi32>, memref<7x19xi32>) outs(%c : memref<13x19xi32>)
  memref.dealloc %copy : memref<7x19xi32>
  %head = memref.subview %line[0] [20] [1] : memref<40xi32> to memref<20xi32, strided<[1]>>
  %tail = memref.subview %line[20] [20] [1] : memref<40xi32> to memref<20xi32, strided<[1], offset: 20>>
  linalg.copy ins(%head : memref<20xi32, strided<[1]>>) outs(%tail : memref<20xi32, strided<[1], offset: 20>>)
  %zero = arith.constant 0 : i32
  %sum = affine.for %i = 0 to 40 iter_args(%partial = %zero) -> i32 {
    %0 = affine.load %line[%i] : memref<40xi32>
    %1 = arith.addi %partial, %0 : i32
    affine.yield %1 : i32
  }
  return %sum : i32
}
