// The passes from linalg down to streams and memrefs.
include "compiler/hardware/HardwarePass.td"

// Linalg

def OutlineHostWork : HardwarePass<"lockstep-outline-host-work"> {
  let summary = "Move loops whose trip count depends on data into functions for the host";
  let description = [{
    Expects calls to be inlined. Each such loop becomes a call of a function with the attribute
    `lockstep.host_work`, from static tensors to static tensors. The op around the loop goes with it, and
    so do the scalar ops before and after it. Other hardware passes leave that function alone.
  }];
}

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

def DecomposeTensorOps : HardwarePass<"streamtensor-decompose-tensor-ops"> {
  let summary = "Split concatenations, chunks and pads into slices and fills";
  let options = [Option<"onlyChunks", "only-chunks", "bool", "false", "Leave the others">];
}

def RaiseExtractSliceToChunk : HardwarePass<"streamtensor-raise-extract-slice-to-chunk"> {
  let summary = "Replace slices that partition a tensor along one dimension by one chunk";
}

def LowerPackUnpack : HardwarePass<"streamtensor-lower-pack-unpack"> {
  let summary = "Expand packs and unpacks into pads, reshapes and transposes";
  let options = [Option<"constantFolding", "constant-folding", "bool", "false",
                        "Replace the pack or unpack of a constant by a constant">];
}

def LowerQuantizeOps : HardwarePass<"streamtensor-lower-quantize-ops"> {
  let summary = "Rewrite quantize and dequantize ops as arithmetic on their storage integers";
}

def LinalgFakeQuantize : HardwarePass<"streamtensor-linalg-fake-quantize"> {
  let summary = "Retype floats as integers, to size hardware before a model is quantized";
  let description = [{
    Makes a new program, with a new signature. A tensor constant is scaled so that its largest
    magnitude fills `const-quan-bits`. Arithmetic wraps, a division by zero gives its dividend, and
    math functions are rounded and clamped.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::linalg::LinalgDialect", "::mlir::math::MathDialect",
    "::mlir::tensor::TensorDialect"];
  let options = [
    Option<"quanBits", "quan-bits", "int64_t", "8", "The width of computed values, 2 to 32">,
    Option<"constQuanBits", "const-quan-bits", "int64_t", "8", "The width of constants, 2 to 32">];
}

def FuseLinalgFill : HardwarePass<"streamtensor-fuse-linalg-fill"> {
  let summary = "Replace the fill before a reduction by a select on its first step";
}

def ConvertTensorEmptyToInstance : HardwarePass<"streamtensor-convert-tensor-empty-to-instance"> {
  let summary = "Give every use of an empty tensor its own buffer";
}

def StripAnnotations : HardwarePass<"streamtensor-strip-annotations"> {
  let summary = "Delete one named attribute from every op, argument and result";
  let options = [Option<"annotationName", "annotation-name", "std::string", "",
                        "The attribute's name">];
}

def TransformInterpreter : HardwarePass<"streamtensor-transform-interpreter"> {
  let summary = "Run a named transform sequence on the module that holds it";
  let options = [
    Option<"sequence", "sequence", "std::string", "\"__transform_main\"", "The sequence's name">,
    Option<"deleteSequence", "delete-sequence", "bool", "true", "Delete the sequence afterwards">];
}

def RaiseTiledLoops : HardwarePass<"lockstep-raise-tiled-loops"> {
  let summary = "Turn the loops of upstream's tiling into a whole op that notes their schedule";
}

def SplitSlicedOps : HardwarePass<"lockstep-split-sliced-ops"> {
  let summary = "Compute each slice of a result by a generic of its own";
  let description = [{
    Applies where only slices that do not overlap are used, such as the parts of a joint product.
  }];
}

def ShareLayers : HardwarePass<"lockstep-share-layers"> {
  let summary = "Make one function of layers that repeat, and call it with each layer's weights";
  let description = [{
    The ops before and after the layers become functions too, so that the entry holds only
    constants and calls. Each function is then compiled to a design of its own.
  }];
  let options = [Option<"entry", "entry", "std::string", "", "The function to take">];
}

def AbsorbCheapOps : HardwarePass<"lockstep-absorb-cheap-ops"> {
  let summary = "Repeat moves and cheap widening ops in each user, so that less is stored";
  let description = [{
    Slices, transposes and broadcasts become part of their users' indexing maps, and other moves of
    constants become constants.
  }];
}

def SplitRowSums : HardwarePass<"lockstep-split-row-sums"> {
  let summary = "Sum each of a few long rows of floats as 32 partial sums, which reorders it";
  let description = [{
    One sum has to wait for its adder at every step. Partial sums take turns at it instead.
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
  let summary = "Choose tiles, orders and unroll factors that balance the tasks under a DSP budget";
  let description = [{
    Gives every generic `lockstep.unroll`, `lockstep.tile` and `lockstep.order`, and
    `lockstep.interleave` where a reduction would wait for its operator. Those that it already has
    are kept. Constants that do not fit on chip are marked `lockstep.external`.
  }];
  let options = [BoardOption, DspOption];
}

def TileGenerics : HardwarePass<"lockstep-tile-generics"> {
  let summary = "Tile each generic by its tile, order and unroll factors";
  let description = [{
    Each generic becomes a named nest of loops around a generic on one tile. Output loops stand
    outside the reductions, which keep their order, and interleaved ones inside. Upstream's tiling
    is not used because it miscompiles maps that divide or count down.
  }];
}

// Itensors

def ConvertTensorToKernel : HardwarePass<"streamtensor-convert-tensor-to-kernel"> {
  let summary = "Turn each tiled nest into a kernel that reads and writes itensors";
  let description = [{
    Loops give an itensor's trips and steps, and a slice gives its map and tile. Constants move into
    the task. A tensor that is gathered from is first collected whole by a task of its own. Linalg
    ops that are not yet tiled are first legalized and tiled by their attributes. Chunks and
    concatenations become kernels too.
  }];
}

def FuseKernels : HardwarePass<"lockstep-fuse-kernels"> {
  let summary = "Join kernels while they fit on chip, with a converter where tile orders differ";
  let description = [{
    Reshapes become `itensor_reassociate` and pads become part of a converter. At the new kernel's
    edge, every token is one aligned access to the board's memory.
  }];
  let options = [BoardOption, Option<"memoryKib", "memory-kib", "int64_t", "-1",
      "The most that one kernel's buffers and constants may take; negative for the board's">];
}

def PackKernelInterface : HardwarePass<"streamtensor-pack-kernel-interface"> {
  let summary = "Store a kernel's external tensors tile by tile, in the order in which they move";
}

def WidenKernelInterface : HardwarePass<"streamtensor-widen-kernel-interface"> {
  let summary = "Make each token at a kernel's edge a bus word";
  let options = [Option<"maxWidenBitwidth", "max-widen-bitwidth", "int64_t", "512",
                        "The most bits in a word">];
}

def FoldITensor : HardwarePass<"streamtensor-fold-itensor"> {
  let summary = "Drop a FIFO whose two ends move the same tiles, and merge their buffers";
}

def MergeTaskChain : HardwarePass<"streamtensor-merge-task-chain"> {
  let summary = "Merge a task into the next, where one FIFO is its only output and their only input";
}

def MergeDataDrivenTask : HardwarePass<"streamtensor-merge-data-driven-task"> {
  let summary = "Merge linked tasks that have no state, and do the same with every token";
}

def SimplifyTaskStructure : HardwarePass<"streamtensor-simplify-task-structure"> {
  let summary = "Remove tasks that do nothing, and tasks that only hold others";
}

def EnsureITensorSingleUse : HardwarePass<"streamtensor-ensure-itensor-single-use"> {
  let summary = "Fork every itensor that has several readers";
}

def MaterializeKernel : HardwarePass<"streamtensor-materialize-kernel"> {
  let summary = "Make DMAs, converters, forks, chunks, concats and joins explicit loop tasks";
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
    integer reduction are combined by a tree, and those of a floating sum by a
    `vector.multi_reduction`, in order. A FIFO that is too wide becomes several side by side.
  }];
  let options = [Option<"maxVectorizeBitwidth", "max-vectorize-bitwidth", "int64_t", "4096",
                        "The most bits in a token">];
}

def PackWeights : HardwarePass<"lockstep-pack-weights"> {
  let summary = "Store each external weight tile by tile, in stripes that have a port each";
  let description = [{
    Expects vectorized kernels. Four-bit elements go two to a byte. A weight gets more stripes, and
    so more of the memory's channels, the larger it is and the sooner it is needed.
  }];
  let options = [BoardOption];
}

def BuildSumTrees : HardwarePass<"lockstep-build-sum-trees"> {
  let summary = "Add the lanes of a floating sum by a tree, which reorders it";
  let description = [{
    Replaces each `vector.multi_reduction` that adds the rows of a matrix of floats in a task. The
    accumulator is added last, so that a loop waits for one adder however many rows there are.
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
