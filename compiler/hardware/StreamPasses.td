// The passes from streams and memrefs down to the schedule, and to functions.
include "compiler/hardware/HardwarePass.td"

def ChoosePorts : HardwarePass<"lockstep-choose-ports"> {
  let summary = "Record where tensors are kept, for the passes that plan and build ports";
  let description = [{
    It changes the module's attributes alone. A form that has been planned for a board keeps the
    choice that it has, and another is refused.
  }];
  let options = [
    Option<"memory", "memory", "std::string", "", "external or on-chip; empty keeps the record">,
    Option<"io", "io", "std::string", "", "memory or stream; empty keeps the record">];
}

// Directives

def GenerateDirective : HardwarePass<"streamtensor-generate-directive"> {
  let summary = "Choose dataflow regions, pipelined loops, partitions and kinds of memory";
  let description = [{
    Expects streams and memrefs. Every buffer, ROM and sized FIFO goes to LUTRAM, BRAM or URAM
    within the budgets, or the pass says which is short. A kernel keeps the budgets that were given.
    Without any, those or the board's hold, and a kind that has been chosen stays if the rest fits.
  }];
  let options = [
    BoardOption,
    Option<"numUram", "num-uram", "int64_t", "-1", "The URAM blocks to spend">,
    Option<"numBram", "num-bram", "int64_t", "-1", "The BRAM blocks to spend">,
    Option<"sizeLutramInBit", "size-lutram-in-bit", "int64_t", "-1", "The bits of LUTRAM to spend">,
    Option<"platformNumBram", "platform-num-bram", "int64_t", "-1",
           "How many of the BRAM blocks the platform's own logic takes">];
}

def MaterializeDirective : HardwarePass<"streamtensor-materialize-directive"> {
  let summary = "Write directives as pragma ops, where an emitter prints them";
  let description = [{
    Loops that have come to stand inside a pipelined loop are marked to be unrolled.
  }];
}

def AbsorbPragmas : HardwarePass<"lockstep-absorb-pragmas"> {
  let summary = "Turn pragma ops back into directives on what they are for";
}

// Loops

def RaiseScfToAffine : HardwarePass<"streamtensor-raise-scf-to-affine"> {
  let summary = "Rewrite scf loops, loads and stores as affine ones";
  let description = [{
    Takes those whose bounds or indices are affine. Loops that carry tensors, vector transfers and
    the bodies of pipelines stay as they are.
  }];
}

def LowerAffineLoops : HardwarePass<"lockstep-lower-affine-loops"> {
  let summary = "Rewrite the affine loops, loads and stores of tasks as scf and memref ones";
  let description = [{
    Unlike upstream's lowering it keeps `affine.apply`, so that addresses take no multiplier.
  }];
}

// Functions

def ConvertDataflowToFunc : HardwarePass<"streamtensor-convert-dataflow-to-func"> {
  let summary = "Outline each task and each kernel as a function";
  let description = [{
    Expects streams and memrefs, with or without a schedule. The calls of task functions in a kernel
    run side by side.
  }];
  let options = [Option<"createKernelWrapper", "create-kernel-wrapper", "bool", "true",
                        "Keep the kernel op around its tasks' calls; else its function is plain">];
}

def ConvertMemRefToPointer : HardwarePass<"streamtensor-convert-memref-to-pointer"> {
  let summary = "Pass external memory to kernel and task functions as flat pointers";
  let description = [{
    A task reaches the memory through a view of the pointer. The view has one dimension if all
    accesses to that memory move consecutive elements, and else the memory's shape.
  }];
}

def GenerateConnectivity : HardwarePass<"streamtensor-generate-connectivity"> {
  let summary = "Give each argument of a kernel's function a memory channel";
  let description = [{
    The busiest memory goes first, each to the channel with the least traffic so far. Memory that
    several kernels use has one channel in all. Ports on one channel will take turns.
  }];
  let options = [Option<"numHbmPort", "num-hbm-port", "int64_t", "32", "The channels to use">];
}

def GenerateRuntimeHostFunc : HardwarePass<"streamtensor-generate-runtime-host-func"> {
  let summary = "Build a host function that uploads, launches, waits and downloads";
  let description = [{
    The function that called the kernels now calls the host function. Memory that only kernels use
    stays on the board. A design whose kernel takes longer than the time-out is refused later.
  }];
  let options = [
    Option<"hostFuncName", "host-func-name", "std::string", "\"host\"", "The function's name">,
    Option<"timeoutInMs", "timeout-in-ms", "int64_t", "1000", "How long to wait for each kernel">];
}

def ConvertFuncToDataflow : HardwarePass<"lockstep-convert-func-to-dataflow"> {
  let summary = "Inline host, kernel and task functions, so that the design can be scheduled";
  let description = [{
    Pointers become memrefs again. Each kernel keeps its channels and its time-out as attributes.
  }];
  let options = [Option<"entry", "entry", "std::string", "",
                        "The entry function; by default main, or the only public one">];
}

// Schedule

def InsertMemoryPorts : HardwarePass<"lockstep-insert-memory-ports"> {
  let summary = "Split each DMA into a task that requests and one that takes responses";
  let options = [BoardOption];
}

def PipelineLoops : HardwarePass<"lockstep-pipeline-loops"> {
  let summary = "Turn each task's loops into one perfect nest";
  let description = [{
    Channel ops outside the innermost loop get a guard on the loop counters, and what they read is
    carried from iteration to iteration. Linear conditions on loop indices become guards too.
  }];
}

def ScheduleTasks : HardwarePass<"lockstep-schedule-tasks"> {
  let summary = "Give each op a cycle, at the least interval that recurrences and directives allow";
  let options = [BoardOption];
}

def SizeFifos : HardwarePass<"lockstep-size-fifos"> {
  let summary = "Give each FIFO a depth, by a linear program and then the token model";
  let description = [{
    Expects a schedule. The depths are free of deadlock. Unless the kernel is too long to run many
    times or the board's memory is short, they also cost at most 1% of the cycles that unbounded
    FIFOs would take. A FIFO that has a depth keeps it, unless `depth` is given.
  }];
  let options = [BoardOption, Option<"depth", "depth", "int64_t", "0", "Force every FIFO's depth">];
}

// Resources

defvar VendorRatesOption =
    Option<"vendorRates", "vendor-rates", "bool", "false",
           "Count operators at the board file's rates, as for an HLS tool, and not as our cells">;

def CheckFit : HardwarePass<"lockstep-check-fit"> {
  let summary = "Refuse a scheduled kernel that needs more than there is, or passes its time-out";
  let description = [{
    The board has to hold what our cells take, and the DSP budget what the schedule charges.
  }];
  let options = [BoardOption, DspOption, VendorRatesOption];
}

def PlaceTasks : HardwarePass<"lockstep-place-tasks"> {
  let summary = "Put each task on a die, by an integer program, and record what the kernel takes";
  let description = [{
    Expects a schedule. It minimizes the wires that cross between dies, and how far the fullest die
    is over 70%. A task that is too large for a die of its own gets none.
  }];
  let options = [BoardOption, VendorRatesOption];
}
