// What the stand-in loads in place of a device binary: a kernel's connectivity file, followed by
// the section [simulation], which says how the bench runs that kernel.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace lockstep {

using Bytes = std::vector<uint8_t>;

class SimulatedBinary {
public:
  /// A pointer argument: the compute unit, and the argument's position there.
  using Pointer = std::pair<std::string, int>;
  enum class Outcome { Finished, StillRunning, Failed };

  explicit SimulatedBinary(const std::filesystem::path &path);

  /// The compute unit that the connectivity makes of a kernel.
  std::string unitOf(const std::string &kernel) const;
  size_t unitCount() const { return units.size(); }
  /// A number for the memory channel that the connectivity gives a pointer.
  int bankOf(const Pointer &pointer) const;

  /// Runs the bench on the device memory behind each pointer, for at most `timeoutMs` of the
  /// board's clock. With 0 there is no limit.
  Outcome simulate(const std::map<Pointer, Bytes *> &memories, int64_t timeoutMs) const;

private:
  /// One of the kernel's ports, as the bench knows it.
  struct Port {
    std::string argument; ///< `UNIT.NAME`
    bool writes = false;
    std::string file;
    size_t bytes = 0;
  };

  std::string nameOf(const Pointer &pointer) const;
  /// The port's own pointer, or that of the unit at the other end of its stream.
  Bytes &memoryOf(const Port &port, const std::map<Pointer, Bytes *> &memories) const;

  std::map<std::string, std::string> units, banks, streamEnds;
  std::map<std::string, std::vector<std::string>> arguments;
  std::vector<Port> ports;
  std::filesystem::path project;
  std::string kernelNumber;
  int64_t clockMhz = 0;
};

} // namespace lockstep
