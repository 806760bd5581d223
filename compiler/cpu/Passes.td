include "compiler/PassBase.td"

defvar vectorOptions = [
  Option<"vectorBits", "vector-bits", "unsigned", "128", "The width of a vector register">,
  Option<"registers", "registers", "unsigned", "16", "The number of vector registers">
];

def CheckCpuSupport : LockstepPass<"check-cpu-support"> {
  let summary = "Refuse what a CPU cannot take";
  let description = [{
    Expects an isolated entry. Reports the first op or type that the later passes cannot compile,
    at its place in the source, and changes nothing. A GPU takes no more than a CPU does.
  }];
  let options = [
    entryOption, Option<"device", "device", "std::string", [{"CPU"}], "What messages call it">,
    ListOption<"linked", "linked", "std::string", "Functions that need no body">
  ];
}

def FuseMultiplyAdds : LockstepPass<"fuse-multiply-adds"> {
  let summary = "Accumulate products with one rounding";
  let description = [{
    In a `linalg.generic` with a reduction, `out + a * b` in f32 or f64 becomes `math.fma`. The
    order of the terms stays, and so does all other arithmetic. Reorders.
  }];
}

def BufferizeEntry : LockstepPass<"bufferize"> {
  let summary = "Put tensors in buffers and lower the entry's calling convention";
  let description = [{
    Afterwards no tensor is left, copies are `linalg.generic`, and the entry takes one buffer for
    each argument and result, with its source type in `lockstep.signature`. Tensor arguments are
    never written, and results are computed in the caller's buffers where they can be. Exact.
  }];
  let options = [entryOption];
}

def TileContractions : LockstepPass<"tile-contractions"> {
  let summary = "Block contractions for the caches and pack their vector operand";
  let description = [{
    Expects buffers. Takes each `linalg.generic` with a reduction in which many rows of the output
    share the one operand that varies along the lanes. That operand is copied, a cache block at a
    time, into contiguous panels, and the op becomes loops over register-sized ops. Each element
    keeps its order of accumulation. Maps with division or negative steps are left alone. Exact.
  }];
  let options = vectorOptions;
}

def Vectorize : LockstepPass<"vectorize"> {
  let summary = "Turn linalg ops into loops over blocks of vector registers";
  let description = [{
    Expects buffers. Lanes run along the output's innermost dimension, and reductions run in their
    own order on accumulators in registers. Remainders use shorter loads and stores, so none is
    masked or out of bounds. Ops whose iterations may depend on each other become scalar loops.
    Exact.
  }];
  let options = vectorOptions;
}

def LowerVectors : LockstepPass<"lower-vectors"> {
  let summary = "Expand a source's own vector contractions and reductions";
  let description = [{
    Afterwards no `vector.contract`, `outerproduct`, `multi_reduction` or `scan` is left. Reorders.
  }];
}

def ExpandBf16 : LockstepPass<"expand-bf16"> {
  let summary = "Compute bf16 arithmetic in wider floats, rounding after every op";
  let description = [{
    Expects scalars and vectors. Afterwards bf16 values are only moved and bit-cast, so the object
    needs no helper from a compiler's run-time library. Exact.
  }];
}

def PlanWorkspace : LockstepPass<"plan-workspace"> {
  let summary = "Place the entry's temporary buffers in one workspace";
  let description = [{
    Buffers of static size become views of the global `lockstep.workspace`, and share bytes where
    their lives do not overlap. Buffers of dynamic size, and those that pass through a branch or a
    loop's results, stay on the heap and are freed. Exact.
  }];
  let options = [entryOption];
}

def OutlineLoops : LockstepPass<"outline-loops"> {
  let summary = "Move the entry's outermost loops into functions, which equal loops share";
  let description = [{
    Expects a planned workspace. A network's repeated layers are then compiled once, and LLVM sees
    no function so long that its time would grow faster than the program. Loops with results, or on
    buffers that are more than a pointer, stay. Exact.
  }];
  let options = [entryOption];
}

def LowerToLlvm : LockstepPass<"lower-to-llvm"> {
  let summary = "Convert loops, buffers and vectors to the LLVM dialect";
  let description = [{
    The entry takes its buffers as plain pointers. Ends as `lockstep-pin-floats` does, and reports
    any op that is left over. Exact.
  }];
}

def MoveBf16AsBits : LockstepPass<"move-bf16-as-bits"> {
  let summary = "Turn bf16 values that are only moved into i16";
  let description = [{
    Expects the LLVM dialect. LLVM's code generator aborts on some moves of bf16 vectors. A program
    that still computes in bf16 is left alone. Exact.
  }];
}

def PinFloats : LockstepPass<"pin-floats"> {
  let summary = "Leave the code generator no choice in floating arithmetic";
  let description = [{
    Expects the LLVM dialect. Clears fast-math flags, fuses `fmuladd`, and makes `maxnum` and
    `minnum` order -0 below +0 and drop any NaN. Exact.
  }];
}
