#include "sim/Runner.h"

#include "sim/cpu/CpuRunner.h"
#include "sim/cuda/CudaRunner.h"
#include "sim/hls/SystemcRunner.h"
#include "sim/rtl/VerilatorRunner.h"

namespace lockstep {

const Runner *findRunner(llvm::StringRef name) {
  static const std::vector<const Runner *> runners = {&cpu::x86Runner(),   &cpu::aarch64Runner(),
                                                      &cpu::armv7Runner(), &verilatorRunner(),
                                                      &systemcRunner(),    &cuda::cudaRunner()};
  for (const Runner *runner : runners)
    if (runner->name() == name)
      return runner;
  return nullptr;
}

} // namespace lockstep
