// The part of XRT's native API that the host program uses, over the bench's simulator. It is linked
// in place of libxrt_coreutil. Like a board, it keeps a buffer's host and device memory apart,
// starts both as garbage, and refuses a buffer on the wrong channel.
#include "simulated_binary.h"

#include <xrt/xrt_bo.h>
#include <xrt/xrt_device.h>
#include <xrt/xrt_kernel.h>

#include <cstring>
#include <optional>
#include <set>

using lockstep::Bytes;
using lockstep::SimulatedBinary;

// XRT's headers call these. With them here, a cross-compiled stand-in needs no library.
void uuid_clear(uuid_t id) { std::memset(id, 0, sizeof(uuid_t)); }
void uuid_copy(uuid_t target, const uuid_t source) { std::memcpy(target, source, sizeof(uuid_t)); }

class xrt::bo_impl {
public:
  Bytes onHost, onDevice;
  xrt::memory_group bank = 0;
};

class xrt_core::device {
public:
  std::optional<SimulatedBinary> binary;
  /// The units that have been started, and their arguments. They run when all have been.
  std::set<std::string> started;
  std::map<SimulatedBinary::Pointer, std::shared_ptr<xrt::bo_impl>> buffers;
  ert_cmd_state state = ERT_CMD_STATE_NEW;
};

class xrt::kernel_impl {
public:
  std::shared_ptr<xrt_core::device> device;
  std::string unit;
};

class xrt::run_impl {
public:
  std::shared_ptr<xrt::kernel_impl> kernel;
};

namespace xrt {

device::device(unsigned int index) : handle(std::make_shared<xrt_core::device>()) {
  if (index != 0)
    throw std::runtime_error("there is no device " + std::to_string(index));
}

device::operator xclDeviceHandle() const { return handle.get(); }

uuid device::load_xclbin(const std::string &path) {
  *handle = {};
  handle->binary.emplace(path);
  return {};
}

bo::bo(xclDeviceHandle, size_t size, bo::flags, memory_group bank)
    : handle(std::make_shared<bo_impl>(bo_impl{Bytes(size, 0xa5), Bytes(size, 0x5a), bank})) {}

size_t bo::size() const { return handle->onHost.size(); }

void *bo::map() { return handle->onHost.data(); }

void bo::sync(xclBOSyncDirection direction, size_t count, size_t offset) {
  if (offset + count > size())
    throw std::runtime_error("a sync passes the end of its buffer");
  bool uploads = direction == XCL_BO_SYNC_BO_TO_DEVICE;
  std::memcpy((uploads ? handle->onDevice : handle->onHost).data() + offset,
              (uploads ? handle->onHost : handle->onDevice).data() + offset, count);
}

kernel::kernel(const xrt::device &device, const xrt::uuid &, const std::string &name,
               cu_access_mode)
    : handle(std::make_shared<kernel_impl>(
          kernel_impl{device.get_handle(), device.get_handle()->binary.value().unitOf(name)})) {}

int kernel::group_id(int position) const {
  return handle->device->binary->bankOf({handle->unit, position});
}

run::run(const kernel &kernel)
    : handle(std::make_shared<run_impl>(run_impl{kernel.get_handle()})) {}

void run::set_arg_at_index(int position, const xrt::bo &buffer) {
  auto &[device, unit] = *handle->kernel;
  if (device->binary->bankOf({unit, position}) != static_cast<int>(buffer.get_handle()->bank))
    throw std::runtime_error("argument " + std::to_string(position) + " of " + unit +
                             " cannot reach its buffer's memory channel");
  device->buffers[{unit, position}] = buffer.get_handle();
}

void run::start() { handle->kernel->device->started.insert(handle->kernel->unit); }

/// The time-out counts the board's simulated clock, so it is the same on every machine.
ert_cmd_state run::wait(const std::chrono::milliseconds &timeout) const {
  xrt_core::device &device = *handle->kernel->device;
  if (device.started.empty())
    return device.state;
  // A unit would wait for ever on the stream of one that has not been started.
  if (device.started.size() < device.binary->unitCount())
    return ERT_CMD_STATE_TIMEOUT;
  device.started.clear();
  std::map<SimulatedBinary::Pointer, Bytes *> memories;
  for (const auto &[pointer, buffer] : device.buffers)
    memories[pointer] = &buffer->onDevice;
  switch (device.binary->simulate(memories, timeout.count())) {
  case SimulatedBinary::Outcome::Finished:
    return device.state = ERT_CMD_STATE_COMPLETED;
  case SimulatedBinary::Outcome::StillRunning:
    return device.state = ERT_CMD_STATE_TIMEOUT;
  default:
    return device.state = ERT_CMD_STATE_ERROR;
  }
}

} // namespace xrt
