// The passes from linalg down to streams and memrefs.
include "compiler/hardware/HardwarePass.td"

// Linalg

def NameLayers : HardwarePass<"lockstep-name-layers"> {
  let summary = "Keep the names of linalg ops, which generalizing would lose";
  let description = [{
    A named op whose location has no name gets that of the op. Its task is named after it.
  }];
}

def ConvertTensorPrimitiveToLinalg
    : HardwarePass<"streamtensor-convert-tensor-primitive-to-linalg"> {
  let summary = "Rewrite tensor data movement as generics";
  let description = [{
    Slices, concatenations, generators and pads with a computed value become `linalg.generic`.
    Reshapes and pads with a constant value stay, because converters do them for free.
  }];
}

def ExpandIntegerOps : HardwarePass<"lockstep-expand-integer-ops"> {
  let summary = "Rewrite compound integer ops as those that hardware has";
  let description = [{
    Expands floor and ceiling division, extended arithmetic, `math.absi` and `affine.apply`, and
    drops overflow flags, since lanes are summed in another order.
  }];
}

def LegalizeGenerics : HardwarePass<"lockstep-legalize-generics"> {
  let summary = "Bring generics to the form that tasks are made from, or refuse the program";
  let description = [{
    Afterwards the function holds only generics, reshapes, constant pads, constants and empty
    tensors. Bodies capture no scalar, fills are constants, an operand that its body ignores is
    empty, each output is indexed by plain loops, and each result comes from a generic.
  }];
}

// Tiles

def PlanTiles : HardwarePass<"lockstep-plan-tiles"> {
  let summary = "Choose unroll factors that balance the tasks under a DSP budget";
  let description = [{
    Gives every generic a `lockstep.unroll` attribute, with a factor for each loop. Factors that a
    generic already has are kept and charged to the budget.
  }];
  let options = [BoardOption, DspOption];
}

def TileGenerics : HardwarePass<"lockstep-tile-generics"> {
  let summary = "Tile each generic by its unroll factors";
  let description = [{
    Each generic becomes a named nest of loops around a generic on one tile. Output loops stand
    outside the reductions, which keep their order. Upstream's tiling is not used because it
    miscompiles maps that divide or count down.
  }];
}

// Itensors

def ConvertTensorToKernel : HardwarePass<"streamtensor-convert-tensor-to-kernel"> {
  let summary = "Turn each tiled nest into a kernel that reads and writes itensors";
  let description = [{
    Loops give an itensor's trips and steps, and a slice gives its map and tile. Constants move into
    the task. A tensor that is gathered from is first collected whole by a task of its own.
  }];
}

def FuseKernels : HardwarePass<"lockstep-fuse-kernels"> {
  let summary = "Join all kernels into one, with a converter where tile orders differ";
  let description = [{
    Reshapes become `itensor_reassociate` and pads become part of a converter. At the new kernel's
    edge, every token is one aligned access to the board's memory.
  }];
  let options = [BoardOption];
}

def EnsureITensorSingleUse : HardwarePass<"streamtensor-ensure-itensor-single-use"> {
  let summary = "Fork every itensor that has several readers";
}

def MaterializeKernel : HardwarePass<"streamtensor-materialize-kernel"> {
  let summary = "Make DMAs, converters and forks explicit loop tasks";
  let description = [{
    A converter becomes a task that fills blocks and one that drains them, joined by an itensor
    whose token is a block. The block shrinks along every outer loop that both orders share.
  }];
}

def PackConstants : HardwarePass<"lockstep-pack-constants"> {
  let summary = "Store each constant as one row per tile that its task reads";
}

def ConvertITensorEmptyToInstance : HardwarePass<"streamtensor-convert-itensor-empty-to-instance"> {
  let summary = "Give every use of a placeholder its own FIFO";
}

def VectorizeITensor : HardwarePass<"streamtensor-vectorize-itensor"> {
  let summary = "Turn tiles into vectors, and generics on tiles into ops on lanes";
  let description = [{
    Expects materialized kernels. Tensors that are sliced or indexed stay tensors. The lanes of an
    integer reduction are combined by a tree.
  }];
}

// Streams

def LowerITensorToStream : HardwarePass<"streamtensor-lower-itensor-to-stream"> {
  let summary = "Turn itensor instances into streams of flat tokens";
}

def ComprehensiveBufferize : HardwarePass<"streamtensor-comprehensive-bufferize"> {
  let summary = "Turn the remaining tensors into memrefs";
  let description = [{
    A stream of blocks becomes a ping-pong buffer, a constant a read-only global, and a kernel's
    operands and results its external memory. Tasks lose their results. The function keeps its type.
  }];
}
