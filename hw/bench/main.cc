// Turns the test bench's clock until it finishes. Built with --trace-fst, it takes +waveform=FILE.
#include "Vlockstep_bench.h"
#include "verilated.h"

#if VM_TRACE_FST
#include "verilated_fst_c.h"

#include <string>
#endif

int main(int argc, char **argv) {
  VerilatedContext context;
  context.commandArgs(argc, argv);
  context.traceEverOn(VM_TRACE);
  Vlockstep_bench bench(&context);
#if VM_TRACE_FST
  VerilatedFstC waveform;
  if (const std::string flag = context.commandArgsPlusMatch("waveform="); !flag.empty()) {
    bench.trace(&waveform, /*levels=*/99);
    waveform.open(flag.substr(flag.find('=') + 1).c_str());
  }
#endif
  bench.clk_i = 0;
  while (!context.gotFinish()) {
    bench.eval();
#if VM_TRACE_FST
    if (waveform.isOpen())
      waveform.dump(context.time());
    context.timeInc(1);
#endif
    bench.clk_i = !bench.clk_i;
  }
  bench.final();
  return 0;
}
