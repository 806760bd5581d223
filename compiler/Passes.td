include "compiler/PassBase.td"

def IsolateEntry : LockstepPass<"isolate-entry"> {
  let summary = "Keep only what the entry runs";
  let description = [{
    Inlines calls, turns `ml_program` globals that are only read into constants, drops unused
    symbols and clears fast-math flags. Refuses ops of dialects that no target compiles. Exact.
  }];
  let options = [entryOption];
}

def LowerQuant : LockstepPass<"lower-quant"> {
  let summary = "Hold quantized values as their storage integers";
  let description = [{
    Casts become arithmetic, for scales per tensor, per axis and per block. Unlike upstream's
    lowering it clamps before it converts, so no value overflows. Exact.
  }];
}

def LowerTosa : LockstepPass<"lower-tosa"> {
  let summary = "Write TOSA ops as linalg, tensor, scf and arith ops";
  let description = [{
    Runs upstream's conversions, and mends what they leave: quantized and unsigned types, and
    maxima of infinities. Exact on integers. On floats it reorders.
  }];
}

def GeneralizeOps : LockstepPass<"generalize-ops"> {
  let summary = "Write structured ops as linalg.generic";
  let description = [{
    Covers named linalg ops, softmax, pack, unpack, concat, gather, arithmetic on whole tensors and
    the splat constants that these read. A scatter becomes loops.
    Pads, slices and reshapes stay. Exact.
  }];
  let options = [Option<"keepConcats", "keep-concats", "bool", "false", "Leave tensor.concat">];
}

def FuseElementwise : LockstepPass<"fuse-elementwise"> {
  let summary = "Compute an elementwise op inside its only user";
  let description = [{
    Expects `linalg.generic` on tensors. Arithmetic is fused only where it is not repeated;
    transposes and broadcasts are fused into any user, contractions included. Ops whose maps are
    not plain permutations and projections stay apart. Exact.
  }];
}

def ExpandMath : LockstepPass<"expand-math"> {
  let summary = "Compute math functions with plain arithmetic";
  let description = [{
    Replaces `math` ops, LLVM intrinsics and calls to the C library, such as `exp`, on f16, bf16,
    f32 and f64. The code has no branch, table or fused multiply-add. Functions that IEEE 754
    defines exactly, such as `sqrt`, stay. Approximates, within 4 ulps; see docs/math.md.
  }];
}

def BoundSizes : LockstepPass<"bound-sizes"> {
  let summary = "Pad the tensors of an entry with run-time sizes to their maxima";
  let description = [{
    The entry then has static shapes, and takes each size as one more argument. Reductions leave
    the padding out. The module records the real shapes, so that it is run as its source is. Exact.
  }];
  let options = [entryOption];
}
