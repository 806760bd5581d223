#include "command.h"

#include "tensor_file.h"

#include <cmath>
#include <cstdio>
#include <filesystem>

namespace lockstep {
namespace {

namespace fs = std::filesystem;

const char *const usage = R"(usage: host --input FILE... [OPTION]...

  --input FILE     the next input: a .npy file, or raw little-endian values
  --expect FILE    the next expected output; any difference gives exit code 1
  --case DIR       takes DIR's input_N and output_N files, .npy or .bin, as those
  --tolerance X    lets a float differ by X times its tensor's largest expected magnitude
  -o DIR           writes output_N.npy there
  --raw            writes output_N.bin instead
  --timeout-ms N   how long to wait for each kernel
  --device N       which board to use; 0 by default
  --files DIR      where the device binaries and the weights are; beside this program by default
)";

struct Options {
  std::vector<std::string> inputs, expected;
  std::string caseFolder, outputFolder, files;
  std::optional<unsigned> timeoutMs;
  unsigned device = 0;
  double tolerance = 0;
  bool writesRaw = false;
  bool wantsHelp = false;
};

Failure misuse(const std::string &cause) { return {Failure::BadInput, cause + "; see --help"}; }

double numberOf(const std::string &flag, const std::string &text, int least, bool isWhole) {
  char *end = nullptr;
  double number = std::strtod(text.c_str(), &end);
  if (text.empty() || *end != '\0' || !(number >= least && number <= INT32_MAX) ||
      (isWhole && number != std::floor(number)))
    throw misuse(flag + " needs a " + (isWhole ? "whole " : "") + "number from " +
                 std::to_string(least) + " to " + std::to_string(INT32_MAX) + ", got '" + text +
                 "'");
  return number;
}

Options parse(int argc, char **argv) {
  Options options;
  for (int next = 1; next < argc;) {
    std::string flag = argv[next++];
    auto value = [&]() -> std::string {
      if (next == argc)
        throw misuse(flag + " needs a value");
      return argv[next++];
    };
    if (flag == "--input")
      options.inputs.push_back(value());
    else if (flag == "--expect")
      options.expected.push_back(value());
    else if (flag == "--case")
      options.caseFolder = value();
    else if (flag == "--tolerance")
      options.tolerance = numberOf(flag, value(), 0, false);
    else if (flag == "-o")
      options.outputFolder = value();
    else if (flag == "--raw")
      options.writesRaw = true;
    else if (flag == "--timeout-ms") // XRT takes 0 to mean for ever.
      options.timeoutMs = static_cast<unsigned>(numberOf(flag, value(), 1, true));
    else if (flag == "--device")
      options.device = static_cast<unsigned>(numberOf(flag, value(), 0, true));
    else if (flag == "--files")
      options.files = value();
    else if (flag == "--help" || flag == "-h")
      options.wantsHelp = true;
    else
      throw misuse("there is no option '" + flag + "'");
  }
  if (options.files.empty())
    options.files = fs::read_symlink("/proc/self/exe").parent_path();
  return options;
}

/// The files that were named, or else those of the case that are called after the tensors.
std::vector<std::string> filesFor(const std::vector<Tensor *> &tensors,
                                  std::vector<std::string> named, const std::string &caseFolder) {
  if (!named.empty() || caseFolder.empty())
    return named;
  if (!fs::is_directory(caseFolder))
    throw Failure(Failure::BadInput, caseFolder + ": is not a folder");
  for (const Tensor *tensor : tensors) {
    std::string stem = caseFolder + "/" + tensor->name;
    if (fs::exists(stem + ".npy") || fs::exists(stem + ".bin"))
      named.push_back(stem + (fs::exists(stem + ".npy") ? ".npy" : ".bin"));
  }
  return named;
}

void readAll(const std::vector<std::string> &files, const std::vector<Tensor *> &tensors,
             const std::string &role) {
  if (files.size() != tensors.size())
    throw misuse("the program has " + std::to_string(tensors.size()) + " " + role +
                 (tensors.size() == 1 ? "" : "s") + ", and got files for " +
                 std::to_string(files.size()));
  for (size_t number = 0; number < files.size(); ++number)
    readTensor(files[number], *tensors[number]);
}

std::vector<Tensor> readExpected(const std::vector<std::string> &files,
                                 const std::vector<Tensor *> &outputs) {
  std::vector<Tensor> expected;
  if (files.empty())
    return expected;
  std::vector<Tensor *> places;
  expected.reserve(outputs.size());
  for (const Tensor *output : outputs)
    places.push_back(&expected.emplace_back(output->name, output->dtype, output->shape));
  readAll(files, places, "output");
  return expected;
}

void describe(const std::vector<Tensor *> &tensors) {
  for (const Tensor *tensor : tensors)
    std::printf("%s: %s of shape (%s)\n", tensor->name.c_str(), tensor->dtype.c_str(),
                commaSeparated(tensor->shape).c_str());
}

/// Gives the exit code.
int compare(const std::vector<Tensor *> &outputs, const std::vector<Tensor> &expected,
            double tolerance) {
  int code = 0;
  for (size_t number = 0; number < outputs.size(); ++number) {
    const Tensor &output = *outputs[number];
    std::string verdict = "was not compared";
    if (!expected.empty()) {
      std::string difference = output.differenceFrom(expected[number], tolerance);
      bool isExact = difference.empty() && output.differenceFrom(expected[number], 0).empty();
      verdict = isExact ? "agrees, exactly" : "agrees, within the tolerance";
      if (!difference.empty()) {
        verdict = "disagrees: " + difference;
        code = Failure::Finding;
      }
    }
    std::printf("%s %s\n", output.name.c_str(), verdict.c_str());
  }
  return code;
}

} // namespace

int runCommand(int argc, char **argv, const std::vector<Tensor *> &inputs,
               const std::vector<Tensor *> &outputs,
               const std::function<void(Accelerator &)> &compute) try {
  Options options = parse(argc, argv);
  if (options.wantsHelp) {
    std::puts(usage);
    describe(inputs);
    describe(outputs);
    return 0;
  }
  // Everything that can be refused is, before the board is touched.
  readAll(filesFor(inputs, options.inputs, options.caseFolder), inputs, "input");
  std::vector<Tensor> expected =
      readExpected(filesFor(outputs, options.expected, options.caseFolder), outputs);
  const std::string &folder = options.outputFolder;
  if (std::error_code error; !folder.empty() && !fs::create_directories(folder, error) && error)
    throw Failure(Failure::BadInput, folder + ": cannot be made a folder: " + error.message());

  Accelerator accelerator(options.device, options.files, options.timeoutMs);
  compute(accelerator);

  if (!folder.empty())
    for (const Tensor *output : outputs)
      writeTensor(folder + "/" + output->name + (options.writesRaw ? ".bin" : ".npy"), *output);
  return compare(outputs, expected, options.tolerance);
} catch (const Failure &failure) {
  std::fprintf(stderr, "error: %s\n", failure.what());
  return failure.code;
} catch (const std::exception &refusal) {
  std::fprintf(stderr, "error: XRT: %s\n", refusal.what());
  return Failure::Unavailable;
}

} // namespace lockstep
