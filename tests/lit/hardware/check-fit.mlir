// RUN: %before(lockstep-size-fifos) %S/Inputs/dense-layer.mlir --lockstep-size-fifos -o %t.mlir
// RUN: lockstep-opt %t.mlir --lockstep-check-fit=dsp=8
// RUN: not lockstep-opt %t.mlir --lockstep-check-fit=dsp=7 2>&1 | FileCheck %s --check-prefix=DSP
// RUN: sed -E 's/^(.ram) = [0-9]+/\1 = 0/' %root/hw/boards/u55c.toml > %t.toml
// RUN: not lockstep-opt %t.mlir --lockstep-check-fit=board=%t.toml 2>&1 | FileCheck %s --check-prefix=MEMORY

// DSP: the design needs 8 DSPs, and the budget is 7
// MEMORY: the design needs 1 KiB of on-chip memory, and board 'u55c' has 0 KiB
