// The passes from streams and memrefs down to the schedule.
include "compiler/hardware/HardwarePass.td"

// Streams

def InsertMemoryPorts : HardwarePass<"lockstep-insert-memory-ports"> {
  let summary = "Split each DMA into a task that requests and one that takes responses";
  let options = [BoardOption];
}

// Schedule

def PipelineLoops : HardwarePass<"lockstep-pipeline-loops"> {
  let summary = "Turn each task's loops into one perfect nest";
  let description = [{
    Channel ops outside the innermost loop get a guard on the loop counters, and what they read is
    carried from iteration to iteration.
  }];
}

def ScheduleTasks : HardwarePass<"lockstep-schedule-tasks"> {
  let summary = "Give each op a cycle, at the least interval that recurrences allow";
  let options = [BoardOption];
}

def SizeFifos : HardwarePass<"lockstep-size-fifos"> {
  let summary = "Give each FIFO a depth, by running the kernel's clock";
  let description = [{
    Expects a schedule. The depths are free of deadlock. Unless the kernel is too long to run many
    times, they also cost at most 1% of the cycles that unbounded FIFOs would take. A FIFO that has
    a depth keeps it, unless `depth` is given.
  }];
  let options = [Option<"depth", "depth", "int64_t", "0", "Force every FIFO's depth">];
}

def CheckFit : HardwarePass<"lockstep-check-fit"> {
  let summary = "Refuse a scheduled design that needs more DSPs or on-chip memory than there is";
  let options = [BoardOption, DspOption];
}
