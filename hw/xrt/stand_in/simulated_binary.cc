#include "simulated_binary.h"

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <sstream>
#include <sys/wait.h>
#include <unistd.h>

namespace lockstep {
namespace {

namespace fs = std::filesystem;

const char *const simulator = "objects/simulate";

std::vector<std::string> split(const std::string &text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);)
    parts.push_back(part);
  return parts;
}

/// The project as the bench sees it, less every tensor's file. So the simulation has only the data
/// that the host uploaded.
class Workplace {
public:
  explicit Workplace(const fs::path &project) {
    std::string name = fs::temp_directory_path() / "lockstep-stand-in-XXXXXX";
    if (!mkdtemp(name.data()))
      throw std::runtime_error("cannot create " + name);
    folder = name;
    fs::create_directory(folder / "bench");
    for (const char *part : {"", "bench"})
      for (const fs::path &entry : fs::directory_iterator(project / part))
        if (entry.extension() != ".hex" && entry.filename() != "bench")
          fs::create_symlink(entry, folder / part / entry.filename());
  }
  Workplace(const Workplace &) = delete;
  ~Workplace() {
    std::error_code ignored;
    fs::remove_all(folder, ignored);
  }

  void write(const std::string &file, const Bytes &bytes) const {
    std::string lines;
    for (uint8_t byte : bytes)
      lines += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16], '\n'};
    if (!(std::ofstream(folder / file) << lines << std::flush))
      throw std::runtime_error("cannot write " + (folder / file).string());
  }

  void read(const std::string &file, uint8_t *bytes, size_t count) const {
    std::ifstream lines(folder / file);
    for (unsigned byte = 0; count > 0; --count, *bytes++ = byte)
      if (!(lines >> std::hex >> byte))
        throw std::runtime_error("the bench did not write the whole of " + file);
  }

  /// Gives what the simulator printed.
  std::string run(const std::string &kernel, const std::string &limit) const {
    int ends[2];
    pid_t child = pipe(ends) == 0 ? fork() : -1;
    if (child < 0)
      throw std::runtime_error("cannot start the simulator");
    if (child == 0) {
      if (dup2(ends[1], STDOUT_FILENO) >= 0 && chdir(folder.c_str()) == 0)
        execl(simulator, simulator, kernel.c_str(), limit.c_str(), nullptr);
      std::perror(simulator);
      _exit(1);
    }
    close(ends[1]);
    std::string output;
    char piece[4096];
    for (ssize_t count; (count = ::read(ends[0], piece, sizeof piece)) > 0;)
      output.append(piece, count);
    close(ends[0]);
    int status = 0;
    if (waitpid(child, &status, 0) < 0 || status != 0)
      output += "\nfailed: status " + std::to_string(status) + "\n";
    return output;
  }

private:
  fs::path folder;
};

/// Repeats the bench's report, and says what a board would have done.
SimulatedBinary::Outcome outcomeOf(const std::string &output) {
  std::map<std::string, std::string> report;
  for (const std::string &line : split(output, '\n'))
    for (const char *key : {"done", "deadlock", "wait", "limit", "fault", "failed"})
      if (line.rfind(key + std::string(": "), 0) == 0)
        std::printf("simulated: %s\n", (report[key] = line).c_str());
  if (report.count("deadlock") != 0 || report.count("limit") != 0)
    return SimulatedBinary::Outcome::StillRunning;
  return report.size() == 1 && report.count("done") != 0 ? SimulatedBinary::Outcome::Finished
                                                         : SimulatedBinary::Outcome::Failed;
}

} // namespace

SimulatedBinary::SimulatedBinary(const fs::path &path) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    std::string key = line.substr(0, line.find('='));
    std::vector<std::string> parts = split(line.substr(line.find('=') + 1), ':');
    if (key == "nk" && parts.size() == 3) {
      units[parts[0]] = parts[2];
    } else if (key == "sp" && parts.size() >= 2) {
      banks[parts[0]] = line.substr(line.find(':') + 1);
    } else if ((key == "stream_connect" || key == "sc") && parts.size() >= 2) {
      streamEnds[parts[0]] = parts[1];
      streamEnds[parts[1]] = parts[0];
    } else if (key == "arguments" && !parts.empty()) {
      arguments[parts[0]].assign(parts.begin() + 1, parts.end());
    } else if (key == "port" && parts.size() == 4) {
      ports.push_back({parts[0], parts[1] == "write", parts[2], std::stoull(parts[3])});
    } else if (key == "bench" && parts.size() == 3) {
      project = fs::canonical(fs::canonical(path).parent_path() / parts[0]);
      kernelNumber = parts[1];
      clockMhz = std::stoll(parts[2]);
    }
  }
  if (project.empty())
    throw std::runtime_error(path.string() + " is not for the stand-in; run 'make simulate'");
}

std::string SimulatedBinary::unitOf(const std::string &kernel) const {
  if (units.count(kernel) == 0)
    throw std::runtime_error("the device binary has no kernel " + kernel);
  return units.at(kernel);
}

std::string SimulatedBinary::nameOf(const Pointer &pointer) const {
  auto [unit, position] = pointer;
  if (arguments.count(unit) == 0 || static_cast<size_t>(position) >= arguments.at(unit).size())
    throw std::runtime_error(unit + " has no argument " + std::to_string(position));
  return unit + "." + arguments.at(unit)[position];
}

int SimulatedBinary::bankOf(const Pointer &pointer) const {
  auto own = banks.find(nameOf(pointer));
  if (own == banks.end())
    throw std::runtime_error("the connectivity gives " + nameOf(pointer) + " no memory channel");
  auto first = std::find_if(banks.begin(), banks.end(),
                            [&](const auto &other) { return other.second == own->second; });
  return static_cast<int>(std::distance(banks.begin(), first));
}

Bytes &SimulatedBinary::memoryOf(const Port &port,
                                 const std::map<Pointer, Bytes *> &memories) const {
  auto stream = streamEnds.find(port.argument);
  for (const auto &[pointer, memory] : memories) {
    if (stream == streamEnds.end() ? nameOf(pointer) != port.argument
                                   : stream->second.rfind(pointer.first + ".", 0) != 0)
      continue;
    if (memory->size() < port.bytes)
      throw std::runtime_error("the buffer of " + port.argument + " is too small");
    return *memory;
  }
  throw std::runtime_error(port.argument + " has no buffer, and no stream that leads to one");
}

SimulatedBinary::Outcome SimulatedBinary::simulate(const std::map<Pointer, Bytes *> &memories,
                                                   int64_t timeoutMs) const {
  Workplace workplace(project);
  std::map<std::string, Bytes> uploaded;
  for (const Port &port : ports) {
    const Bytes &memory = memoryOf(port, memories);
    if (port.writes)
      continue;
    // The bench has one file for all the ports that read a tensor.
    Bytes bytes(memory.begin(), memory.begin() + port.bytes);
    if (uploaded.emplace(port.file, bytes).first->second != bytes)
      throw std::runtime_error(port.argument + " got other data than its tensor's other ports");
    workplace.write(port.file, bytes);
  }
  int64_t cycles = timeoutMs == 0 ? INT64_MAX : timeoutMs * 1000 * clockMhz;
  Outcome outcome =
      outcomeOf(workplace.run("+kernel=" + kernelNumber, "+limit=" + std::to_string(cycles)));
  for (const Port &port : ports)
    if (port.writes && outcome == Outcome::Finished)
      workplace.read(port.file, memoryOf(port, memories).data(), port.bytes);
  return outcome;
}

} // namespace lockstep
