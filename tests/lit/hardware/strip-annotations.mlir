// RUN: lockstep-opt %s --streamtensor-strip-annotations=annotation-name=my.note | FileCheck %s --implicit-check-not=my.note
// RUN: lockstep check %s --pipeline 'streamtensor-strip-annotations{annotation-name=my.note}'
// RUN: not lockstep-opt %s --streamtensor-strip-annotations 2>&1 | FileCheck %s --check-prefix=NONE

// CHECK: arith.addi {{.*}} {my.other}
// NONE: needs the option 'annotation-name'
func.func @main(%x: tensor<4xi8> {my.note}) -> (tensor<4xi8> {my.note}) attributes {my.note} {
  %y = arith.addi %x, %x {my.note = 3, my.other} : tensor<4xi8>
  return %y : tensor<4xi8>
}
