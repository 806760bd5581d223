#include "accelerator.h"

#include <xrt/xrt_bo.h>
#include <xrt/xrt_device.h>
#include <xrt/xrt_kernel.h>

#include <chrono>
#include <cstdio>
#include <cstring>
#include <filesystem>

namespace lockstep {
namespace {

/// A call with its buffers on the board.
class Launch {
public:
  Launch(const xrt::device &device, const xrt::uuid &binary, const Call &call)
      : call(call), kernel(device, binary, call.kernel), run(kernel) {
    for (const Argument &argument : call.arguments) {
      // Ports that read one tensor may be on different channels, so each has a copy. Whole pages
      // leave room for the last token.
      constexpr size_t page = 4096;
      size_t bytes = std::max(page, (argument.tensor->bytes() + page - 1) / page * page);
      xrt::bo &buffer = buffers.emplace_back(device, bytes, kernel.group_id(argument.position));
      if (!argument.isWritten) {
        std::memset(buffer.map(), 0, bytes);
        std::memcpy(buffer.map(), argument.tensor->data(), argument.tensor->bytes());
        buffer.sync(XCL_BO_SYNC_BO_TO_DEVICE);
      }
      run.set_arg(argument.position, buffer);
    }
  }

  void start() { run.start(); }

  void wait(unsigned timeoutMs) {
    ert_cmd_state state = run.wait(timeoutMs);
    // Some releases of XRT answer a time-out with the state that the run is still in.
    if (state == ERT_CMD_STATE_TIMEOUT || state == ERT_CMD_STATE_SUBMITTED ||
        state < ERT_CMD_STATE_COMPLETED)
      throw Failure(Failure::Finding,
                    call.kernel + " did not finish within " + std::to_string(timeoutMs) +
                        " ms; raise --timeout-ms, or look for a deadlock with 'lockstep check'");
    if (state != ERT_CMD_STATE_COMPLETED)
      throw Failure(Failure::Finding,
                    call.kernel + " failed, in XRT's state " + std::to_string(state));
  }

  void download() {
    for (size_t number = 0; number < buffers.size(); ++number) {
      if (!call.arguments[number].isWritten)
        continue;
      Tensor &tensor = *call.arguments[number].tensor;
      buffers[number].sync(XCL_BO_SYNC_BO_FROM_DEVICE);
      std::memcpy(tensor.data(), buffers[number].map(), tensor.bytes());
      tensor.clearSpareBits();
    }
  }

private:
  const Call &call;
  xrt::kernel kernel;
  xrt::run run;
  std::vector<xrt::bo> buffers;
};

} // namespace

Accelerator::Accelerator(unsigned index, std::string files, std::optional<unsigned> timeoutMs)
    : index(index), files(std::move(files)), timeoutMs(timeoutMs) {}

void Accelerator::run(const std::string &binary, unsigned ownTimeoutMs,
                      const std::vector<Call> &calls) {
  if (!std::filesystem::is_regular_file(file(binary)))
    throw Failure(Failure::BadInput,
                  file(binary) + ": is missing; run make, or name its folder with --files");
  xrt::device device(index);
  xrt::uuid loaded = device.load_xclbin(file(binary));
  std::vector<Launch> launches;
  launches.reserve(calls.size());
  for (const Call &call : calls)
    launches.emplace_back(device, loaded, call);

  auto start = std::chrono::steady_clock::now();
  for (Launch &launch : launches)
    launch.start();
  for (Launch &launch : launches)
    launch.wait(timeoutMs.value_or(ownTimeoutMs));
  std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;
  std::printf("%s: %.3f ms on the host's clock\n", binary.c_str(), taken.count());
  for (Launch &launch : launches)
    launch.download();
}

} // namespace lockstep
