// RUN: lockstep-opt %s --lockstep-isolate-entry=entry=second | FileCheck %s --implicit-check-not=@first
// RUN: not lockstep-opt %s --lockstep-isolate-entry=entry=third 2>&1 | FileCheck %s --check-prefix=MISSING

// MISSING: there is no function 'third'; name one with --entry: first, second

func.func @first() {
  return
}

// CHECK: func.func @second
func.func @second() {
  return
}
