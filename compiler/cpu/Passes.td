include "mlir/Pass/PassBase.td"

class CpuPass<string flag> : Pass<"lockstep-" # flag, "mlir::ModuleOp"> {
  let dependentDialects = [
    "mlir::affine::AffineDialect", "mlir::arith::ArithDialect",
    "mlir::bufferization::BufferizationDialect", "mlir::cf::ControlFlowDialect",
    "mlir::func::FuncDialect", "mlir::index::IndexDialect", "mlir::linalg::LinalgDialect",
    "mlir::LLVM::LLVMDialect", "mlir::math::MathDialect", "mlir::memref::MemRefDialect",
    "mlir::scf::SCFDialect", "mlir::tensor::TensorDialect", "mlir::ub::UBDialect",
    "mlir::vector::VectorDialect"
  ];
}

defvar entryOption = Option<"entry", "entry", "std::string", "",
                            "The entry function; by default main, or the only public one">;
defvar vectorOptions = [
  Option<"vectorBits", "vector-bits", "unsigned", "128", "The width of a vector register">,
  Option<"registers", "registers", "unsigned", "16", "The number of vector registers">
];

def IsolateEntry : CpuPass<"isolate-entry"> {
  let summary = "Keep only what the entry runs, and refuse what a CPU cannot take";
  let description = [{
    Inlines calls, turns `ml_program` globals that are only read into constants, drops unused
    symbols and clears fast-math flags. Reports the first op or type that the later passes cannot
    compile, at its place in the source. Exact.
  }];
  let options = [entryOption];
}

def GeneralizeOps : CpuPass<"generalize-ops"> {
  let summary = "Write structured ops as linalg.generic";
  let description = [{
    Covers named linalg ops, softmax, pack, unpack, concat, arithmetic on whole tensors and the
    splat constants that these read. Pads, slices and reshapes stay for bufferization. Exact.
  }];
}

def FuseElementwise : CpuPass<"fuse-elementwise"> {
  let summary = "Compute an elementwise op inside its only user";
  let description = [{
    Expects `linalg.generic` on tensors. Arithmetic is fused only where it is not repeated;
    transposes and broadcasts are fused into any user, contractions included. Ops whose maps are
    not plain permutations and projections stay apart. Exact.
  }];
}

def FuseMultiplyAdds : CpuPass<"fuse-multiply-adds"> {
  let summary = "Accumulate products with one rounding";
  let description = [{
    In a `linalg.generic` with a reduction, `out + a * b` in f32 or f64 becomes `math.fma`. The
    order of the terms stays, and so does all other arithmetic. Reorders.
  }];
}

def BufferizeEntry : CpuPass<"bufferize"> {
  let summary = "Put tensors in buffers and lower the entry's calling convention";
  let description = [{
    Afterwards no tensor is left, copies are `linalg.generic`, and the entry takes one buffer for
    each argument and result, with its source type in `lockstep.signature`. Tensor arguments are
    never written, and results are computed in the caller's buffers where they can be. Exact.
  }];
  let options = [entryOption];
}

def TileContractions : CpuPass<"tile-contractions"> {
  let summary = "Block contractions for the caches and pack their vector operand";
  let description = [{
    Expects buffers. Takes each `linalg.generic` with a reduction in which many rows of the output
    share the one operand that varies along the lanes. That operand is copied, a cache block at a
    time, into contiguous panels, and the op becomes loops over register-sized ops. Each element
    keeps its order of accumulation. Maps with division or negative steps are left alone. Exact.
  }];
  let options = vectorOptions;
}

def Vectorize : CpuPass<"vectorize"> {
  let summary = "Turn linalg ops into loops over blocks of vector registers";
  let description = [{
    Expects buffers. Lanes run along the output's innermost dimension, and reductions run in their
    own order on accumulators in registers. Remainders use shorter loads and stores, so none is
    masked or out of bounds. Ops whose iterations may depend on each other become scalar loops.
    Exact.
  }];
  let options = vectorOptions;
}

def LowerVectors : CpuPass<"lower-vectors"> {
  let summary = "Expand a source's own vector contractions and reductions";
  let description = [{
    Afterwards no `vector.contract`, `outerproduct`, `multi_reduction` or `scan` is left. Reorders.
  }];
}

def CallLibm : CpuPass<"call-libm"> {
  let summary = "Compute math functions with the C library, in f64";
  let description = [{
    Expects scalars and vectors. Each lane is widened, passed to the library and rounded once, so
    an f32 or narrower result is within one ulp, and an f64 result has the library's error. `rsqrt`
    becomes one over `sqrt`, within two ulps. Functions that IEEE 754 defines exactly, such as
    `sqrt`, stay. Approximates.
  }];
}

def ExpandBf16 : CpuPass<"expand-bf16"> {
  let summary = "Compute bf16 arithmetic in wider floats, rounding after every op";
  let description = [{
    Expects scalars and vectors. Afterwards bf16 values are only moved and bit-cast, so the object
    needs no helper from a compiler's run-time library. Exact.
  }];
}

def PlanWorkspace : CpuPass<"plan-workspace"> {
  let summary = "Place the entry's temporary buffers in one workspace";
  let description = [{
    Buffers of static size become views of the global `lockstep.workspace`, and share bytes where
    their lives do not overlap. Buffers of dynamic size, and those that pass through a branch or a
    loop's results, stay on the heap and are freed. Exact.
  }];
  let options = [entryOption];
}

def LowerToLlvm : CpuPass<"lower-to-llvm"> {
  let summary = "Convert loops, buffers and vectors to the LLVM dialect";
  let description = [{
    The entry takes its buffers as plain pointers. Ends as `lockstep-pin-floats` does, and reports
    any op that is left over. Exact.
  }];
}

def PinFloats : CpuPass<"pin-floats"> {
  let summary = "Leave the code generator no choice in floating arithmetic";
  let description = [{
    Expects the LLVM dialect. Clears fast-math flags, fuses `fmuladd`, and makes `maxnum` and
    `minnum` order -0 below +0 and drop any NaN. Exact.
  }];
}
