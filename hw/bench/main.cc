// Turns the test bench's clock until it finishes.
#include "Vlockstep_bench.h"
#include "verilated.h"

int main(int argc, char **argv) {
  VerilatedContext context;
  context.commandArgs(argc, argv);
  Vlockstep_bench bench(&context);
  bench.clk_i = 0;
  while (!context.gotFinish()) {
    bench.eval();
    bench.clk_i = !bench.clk_i;
  }
  bench.final();
  return 0;
}
