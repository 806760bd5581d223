// The simulator's command line. It reads and writes tensors as .hex files in the working folder,
// and its last line is "done: CYCLES", "deadlock: CYCLES", "limit: CYCLES" or "fault: CAUSE".
#include "Fault.h"
#include "Replay.h"

#include <cstdio>
#include <cstdlib>

/// From bench/texts.S: the manifest and then each kernel's source, as they were when this was
/// built. A zero byte ends each, and an empty one the list.
extern "C" const char lockstep_texts[];

extern "C" int sc_elab_and_sim(int argc, char **argv);

namespace bench {

static int64_t countOf(const std::string &argument, const std::string &digits) {
  if (digits.empty() || digits.size() > 18 || digits.find_first_not_of("0123456789") != digits.npos)
    throw Fault(quoted(argument) + " needs a number");
  return std::stoll(digits);
}

static ReplayOptions optionsOf(const std::vector<std::string> &arguments) {
  ReplayOptions options;
  for (const std::string &argument : arguments) {
    const std::string key = argument.substr(0, argument.find('=') + 1);
    const std::string value = argument.substr(key.size());
    if (key == "+kernel=")
      options.kernel = countOf(argument, value);
    else if (key == "+limit=")
      options.limit = countOf(argument, value);
    else if (key == "+waveform=")
      options.waveform = value;
    else
      throw Fault(quoted(argument) + " is none of +kernel=K, +limit=N and +waveform=FILE");
  }
  return options;
}

static bool simulate(const std::vector<std::string> &arguments) {
  std::vector<std::string> sources;
  for (const char *text = lockstep_texts; *text != '\0'; text += sources.back().size() + 1)
    sources.emplace_back(text);
  const Json manifest = Json::parse(sources.at(0));
  sources.erase(sources.begin());
  if (sources.empty() || sources.size() != manifest["kernels"].items().size())
    throw Fault("bench/texts.S does not list the manifest's kernels");
  const ReplayOptions options = optionsOf(arguments);
  if (options.kernel.value_or(0) >= int64_t(sources.size()))
    throw Fault("+kernel counts from 0, and there are " + std::to_string(sources.size()));
  if (!options.kernel && manifest["steps"].items().size() != sources.size())
    throw Fault("the host has work between the kernels, so run each with +kernel=K");
  return replay(manifest, sources, options);
}

} // namespace bench

extern "C" int sc_main(int argc, char **argv) {
  try {
    return bench::simulate({argv + 1, argv + argc}) ? 0 : 1;
  } catch (const std::exception &fault) {
    std::printf("fault: %s\n", fault.what());
    return 1;
  }
}

int main(int argc, char **argv) {
  setenv("SC_COPYRIGHT_MESSAGE", "DISABLE", 1);
  return sc_elab_and_sim(argc, argv);
}
