// Every family computes every mix of signedness, with remainders in each loop.
// RUN: rm -rf %t
// DEFINE: %{uses} = FileCheck %s --check-prefix=USES
// RUN: lockstep check %s --path aarch64 --features +dotprod | %{uses} -DFAMILY=dotprod
// RUN: lockstep check %s --path aarch64 --features +dotprod,+i8mm | %{uses} -DFAMILY=i8mm
// USES-COUNT-4: built-in '[[FAMILY]].{{[su]8[su]8}}'
// USES: verdict: agree, exactly
// RUN: lockstep check %s --path aarch64 | FileCheck %s --check-prefix=NATIVE --implicit-check-not="built-in '"

// qemu has no VNNI, so that runs only on a host that has it.
// RUN: lockstep check %s --path %native | FileCheck %s --check-prefix=NATIVE
// RUN: lockstep check %s --path x86 --features=-avx512f | FileCheck %s --check-prefix=NATIVE
// NATIVE: verdict: agree, exactly
// RUN: lockstep compile %s --target x86 --cpu cascadelake --keep -o %t/512 | FileCheck %s --check-prefix=VNNI512
// VNNI512-COUNT-4: built-in 'vnni512.
// RUN: grep -q 'vpdpbusd.*zmm' %t/512/program.s
// RUN: lockstep compile %s --target x86 --cpu alderlake --keep -o %t/256 | FileCheck %s --check-prefix=VNNI256
// VNNI256-COUNT-4: built-in 'vnni256.
// RUN: grep -q 'vpdpbusd.*ymm' %t/256/program.s
// RUN: lockstep check %t/256/steps/*-lockstep-vectorize.mlir --path aarch64 --sets 1 | FileCheck %s --check-prefix=MOVED
// MOVED: aarch64: built-in 'vnni256.{{.*}}; its meaning stands in
// RUN: lockstep compile %s --target aarch64 --cpu cortex-a76 --keep -o %t/dot
// RUN: grep -q sdot %t/dot/program.s && grep -q udot %t/dot/program.s

!a = tensor<15x39xi8>
!b = tensor<39x30xi8>
!c = tensor<15x30xi32>
#product = {
  indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
  iterator_types = ["parallel", "parallel", "reduction"]}

func.func @main(%a: !a, %b: !b, %c: !c) -> (!c, !c, !c, !c) {
  %ss = linalg.generic #product ins(%a, %b : !a, !b) outs(%c : !c) {
  ^bb0(%x: i8, %y: i8, %sum: i32):
    %wide_x = arith.extsi %x : i8 to i32
    %wide_y = arith.extsi %y : i8 to i32
    %product = arith.muli %wide_x, %wide_y : i32
    %next = arith.addi %sum, %product : i32
    linalg.yield %next : i32
  } -> !c
  %su = linalg.generic #product ins(%a, %b : !a, !b) outs(%c : !c) {
  ^bb0(%x: i8, %y: i8, %sum: i32):
    %wide_x = arith.extsi %x : i8 to i32
    %wide_y = arith.extui %y : i8 to i32
    %product = arith.muli %wide_x, %wide_y : i32
    %next = arith.addi %sum, %product : i32
    linalg.yield %next : i32
  } -> !c
  %us = linalg.generic #product ins(%a, %b : !a, !b) outs(%c : !c) {
  ^bb0(%x: i8, %y: i8, %sum: i32):
    %wide_x = arith.extui %x : i8 to i32
    %wide_y = arith.extsi %y : i8 to i32
    %product = arith.muli %wide_x, %wide_y : i32
    %next = arith.addi %sum, %product : i32
    linalg.yield %next : i32
  } -> !c
  %uu = linalg.generic #product ins(%a, %b : !a, !b) outs(%c : !c) {
  ^bb0(%x: i8, %y: i8, %sum: i32):
    %wide_x = arith.extui %x : i8 to i32
    %wide_y = arith.extui %y : i8 to i32
    %product = arith.muli %wide_x, %wide_y : i32
    %next = arith.addi %sum, %product : i32
    linalg.yield %next : i32
  } -> !c
  return %ss, %su, %us, %uu : !c, !c, !c, !c
}
