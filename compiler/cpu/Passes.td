include "compiler/PassBase.td"

defvar vectorOptions = [
  Option<"vectorBits", "vector-bits", "unsigned", "128", "The width of a vector register">,
  Option<"registers", "registers", "unsigned", "16", "The number of vector registers">
];

defvar productsOption = Option<"products", "products", "std::string", "",
                               "The family of built-in instructions that add products of bytes">;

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

def WidenNarrowWeights : LockstepPass<"widen-narrow-weights"> {
  let summary = "Hold constants of 2 to 7 bits as bytes where an op extends them";
  let description = [{
    They take a byte each anyway, and only bytes can be loaded as vectors. Exact.
  }];
}

def UseCpuWinograd : LockstepPass<"use-cpu-winograd"> {
  let summary = "Compute 3x3 convolutions by Winograd's F(4x4, 3x3) or F(2x2, 3x3)";
  let description = [{
    Expects `linalg.generic` on tensors. A convolution of f32 or f64 with unit strides becomes a
    transform of its image, a batch of products and an inverse transform, if the cost model finds
    that clearly quicker. Constant filters are transformed here, in f64. Reorders, and spreads an
    infinity or a NaN over its tile.
  }];
  let options = !listconcat(vectorOptions, [
    Option<"fuses", "fma", "bool", "false", "Whether the processor fuses multiply-adds">,
    Option<"always", "always", "bool", "false", "Whatever it costs">
  ]);
}

def UseByteWinograd : LockstepPass<"use-byte-winograd"> {
  let summary = "Compute 3x3 convolutions of bytes by F(2x2, 3x3) in 16-bit integers";
  let description = [{
    For processors that multiply such integers as fast as bytes. Takes constant filters, where no sum
    can overflow, and the cost model finds it quicker. Exact.
  }];
  let options = vectorOptions;
}

def ChooseLayouts : LockstepPass<"choose-layouts"> {
  let summary = "Store each result in the order that suits its kernel and those after it";
  let description = [{
    A contraction with constant weights puts their columns last, and other ops follow their largest
    input. The old shape stays as a transpose, which kernels read through. Terms are then taken in
    the order in which they lie. Reorders floats.
  }];
}

def SplitReductions : LockstepPass<"split-reductions"> {
  let summary = "Give each lane a part of the terms that lie next to each other";
  let description = [{
    A reduction whose results would have to gather their terms, as in a softmax or a normalization,
    becomes one into a vector of partial results and one over those. Results that nothing uses are
    dropped first. Reorders floats.
  }];
  let options = vectorOptions;
}

def PrepareByteProducts : LockstepPass<"prepare-byte-products"> {
  let summary = "Give products of bytes and constant weights the form that an instruction takes";
  let description = [{
    The values get the instruction's width and signedness, and terms that lie next to each other in
    whole groups. Where their top bit is flipped, a constant is taken off the sums. Exact.
  }];
  let options = [productsOption];
}

def MakeKernels : LockstepPass<"make-kernels"> {
  let summary = "Turn the entry's ops on tensors into loops over tiles of vector registers";
  let description = [{
    A kernel reads through pads, slices, reshapes and transposes, and computes the elementwise ops
    after its own. Constant weights are packed here. `lockstep.cpu_schedule` overrides the cost
    model. Ops in loops, on buffers, or with more than arithmetic in their bodies are left for
    `lockstep-vectorize`. Each result keeps its order of terms. Exact.
  }];
  let options = !listconcat(vectorOptions, [
    productsOption, Option<"threads", "threads", "int64_t", "1", "The most threads to use">,
    Option<"multipliesByLane", "by-lane", "bool", "false", "Whether a factor may be one lane of a register">
  ]);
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
  let options = !listconcat(vectorOptions, [
    Option<"encloses", "enclose", "bool", "false", "Keep each op's code in a region, even in a short entry">
  ]);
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
    buffers that are more than a pointer, stay. A kernel for several threads becomes a function for
    one part, and one that calls it for each, which the emitter hands to the threads. Exact.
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
