include "compiler/PassBase.td"

class CudaPass<string flag>
    : LockstepPass<flag, ["mlir::gpu::GPUDialect", "mlir::nvgpu::NVGPUDialect"]>;

defvar archOption = Option<"arch", "arch", "std::string", "", "The GPU; by default sm_80">;

def UnrollTensorLoops : CudaPass<"unroll-tensor-loops"> {
  let summary = "Unroll the entry's loops that pass the results of linalg ops on";
  let description = [{
    Each iteration's ops can then be kernels. Takes loops with constant bounds, while that makes at
    most 1,024 linalg ops in all. Exact.
  }];
}

def UseWinograd : CudaPass<"use-winograd"> {
  let summary = "Compute 3x3 convolutions by Winograd's F(4x4, 3x3)";
  let description = [{
    Expects `linalg.generic` on tensors. A convolution of f32 or f64 with unit strides, in any
    layout, becomes two transforms, a batch of 36 products and an inverse transform, if the cost
    model finds that clearly quicker. With `always` it does so anyway, and refuses other element
    types. Reorders, and spreads an infinity or a NaN over its tile.
  }];
  let options = [archOption, Option<"always", "always", "bool", "false", "Whatever it costs">];
}

def ChooseGpuSchedules : CudaPass<"choose-gpu-schedules"> {
  let summary = "Give each op the schedule that the cost model finds quickest";
  let description = [{
    Sets `lockstep.gpu_schedule` on each `linalg.generic` of the entry's own block that threads can
    share. A schedule that is already there stays, and is refused if it does not suit. Exact.
  }];
  let options = [archOption];
}

def TileForTensorCores : CudaPass<"tile-for-tensor-cores"> {
  let summary = "Make kernels of the contractions that are scheduled for tensor cores";
  let description = [{
    Each becomes a `gpu.launch` that double-buffers tiles in shared memory, and multiplies them with
    `nvgpu.ldmatrix` and `nvgpu.mma.sync`. Floats are summed in f32. Reorders floats.
  }];
}

def ReduceInBlocks : CudaPass<"reduce-in-blocks"> {
  let summary = "Make kernels of the reductions that are scheduled for groups of threads";
  let description = [{
    A group's partial results meet through shuffles, and those of its warps through shared memory.
    Reorders floats.
  }];
}

def TileInSharedMemory : CudaPass<"tile-in-shared-memory"> {
  let summary = "Make kernels of the contractions that are scheduled for tiles";
  let description = [{
    A block double-buffers tiles of both operands in shared memory, and a thread keeps a tile of
    results in registers. Each result keeps its order of terms. Exact.
  }];
}

def MapToThreads : CudaPass<"map-to-threads"> {
  let summary = "Make kernels in which a thread computes a few results alone";
  let description = [{
    Takes every other `linalg.generic` of the entry's own block that threads can share, on tensors or
    on buffers. Exact.
  }];
  let options = [archOption];
}

def LaunchTheRest : CudaPass<"launch-the-rest"> {
  let summary = "Put all that the entry still computes into kernels";
  let description = [{
    Expects buffers. An outermost parallel loop with constant bounds gets a thread for each
    iteration, and all else runs on one thread. Afterwards the entry only names buffers and launches
    kernels. Scalars pass between kernels in buffers. Exact.
  }];
}

def OutlineKernels : CudaPass<"outline-kernels"> {
  let summary = "Move the kernels into a `gpu.module`";
  let description = [{
    Equal kernels become one. Refuses what CUDA C++ cannot express, and launches that pass the
    GPU's limits. Exact.
  }];
}

def LowerToNvvm : CudaPass<"lower-to-nvvm"> {
  let summary = "Add the kernels in the LLVM and NVVM dialects, and launch those";
  let description = [{
    The first module stays, since the CUDA C++ is written from it. Indices that fit are computed in
    32 bits. Exact.
  }];
}
