// RUN: %before(lockstep-size-fifos) %S/Inputs/dense-layer.mlir --lockstep-size-fifos -o %t.mlir
// RUN: lockstep-opt %t.mlir --lockstep-check-fit=dsp=8
// RUN: not lockstep-opt %t.mlir --lockstep-check-fit=dsp=7 2>&1 | FileCheck %s --check-prefix=DSP

// DSP: the design needs 8 DSPs, and the budget is 7: 1 short
