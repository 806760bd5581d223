// Passes in orders other than the default's leave a form that compiles, or say what it needs.

// RUN: lockstep-opt %s --streamtensor-convert-tensor-to-kernel --linalg-fold-unit-extent-dims -o %t.folded.mlir
// RUN: grep -q collapse_shape %t.folded.mlir
// RUN: lockstep check %t.folded.mlir --path rtl --every-pass

// RUN: %before(streamtensor-convert-tensor-to-kernel) %s --eliminate-empty-tensors -o %t.reused.mlir
// RUN: grep -q 'outs(%%extracted_slice' %t.reused.mlir
// RUN: lockstep check %t.reused.mlir --path rtl --every-pass

// RUN: %before(lockstep-insert-memory-ports) %s --streamtensor-generate-directive \
// RUN:   --streamtensor-merge-task-chain --streamtensor-materialize-directive -o %t.merged.mlir
// RUN: grep -q 'task "[a-z_0-9]*reduce_mul' %t.merged.mlir
// RUN: lockstep check %t.merged.mlir --path rtl --every-pass

// RUN: not lockstep-opt %s --lockstep-legalize-generics 2>&1 | FileCheck %s
// CHECK: 'linalg.reduce' op is no generic; run 'lockstep-generalize-ops' first
func.func @main(%x: tensor<4x8xi32>) -> tensor<4xi32> {
  %zeros = arith.constant dense<0> : tensor<4xi32>
  %sums = linalg.reduce { arith.addi } ins(%x : tensor<4x8xi32>) outs(%zeros : tensor<4xi32>) dimensions = [1]
  %y = linalg.map ins(%sums : tensor<4xi32>) outs(%zeros : tensor<4xi32>) (%sum: i32, %out: i32) {
    %square = arith.muli %sum, %sum : i32
    linalg.yield %square : i32
  } loc("mul")
  return %y : tensor<4xi32>
}
