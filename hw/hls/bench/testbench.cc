// The C test bench: runs the kernels with no clock, and compares their results with a case's.
//
//   objects/testbench INPUTS [EXPECTED]
//
// INPUTS is a folder with input_N.npy or input_N.bin, and EXPECTED one with output_N; by default it
// is the same. Run it from the project's folder. It exits with 0 only if every element has the
// expected bits, or is a NaN where one is expected; with 1 if one differs; and with 2 on a fault.
#include "runtime/Fault.h"
#include "runtime/Tensors.h"

#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>

namespace bench {

static bool isFloat(const Json &tensor) { return tensor["dtype"].text()[0] != 'i'; }

static size_t bitsOf(const Json &tensor) {
  const std::string &type = tensor["dtype"].text();
  return isFloat(tensor) || type == "index" ? 8 * elementBytes(tensor) : std::stoul(type.substr(1));
}

static Bytes dataOfNpy(const std::string &path, const Json &tensor) {
  const std::string file = readWholeFile(path);
  const size_t end = file.find('\n', 10);
  const std::string header = file.substr(0, end);
  const size_t type = header.find("'descr': '");
  if (file.compare(0, 6, "\x93NUMPY") != 0 || end == file.npos || type == header.npos ||
      header.size() < type + 13)
    throw Fault(path + " is no NumPy file");
  // Raw records stand for the types that NumPy lacks.
  const char *const kinds = isFloat(tensor) ? "fV" : "biuV";
  if (header.find("'fortran_order': False") == header.npos || header[type + 10] == '>' ||
      std::strchr(kinds, header[type + 11]) == nullptr)
    throw Fault(path + " needs to hold " + tensor["dtype"].text() +
                ", row-major and little-endian");
  const size_t shapeAt = header.find("'shape': (");
  std::vector<int64_t> shape;
  for (const char *at = shapeAt == header.npos ? "" : &header[shapeAt];
       *at != '\0' && *at != ')';) {
    char *next = nullptr;
    if (std::isdigit(static_cast<unsigned char>(*at)) != 0)
      shape.push_back(std::strtoll(at, &next, 10));
    at = next != nullptr ? next : at + 1;
  }
  if (shape != tensor["shape"].integers())
    throw Fault(path + " does not have the shape that manifest.json gives " +
                tensor["name"].text());
  return file.substr(end + 1);
}

static Bytes loadFrom(const std::string &folder, const Json &tensor) {
  const std::string stem = folder + "/" + tensor["name"].text();
  const bool isRaw = access((stem + ".bin").c_str(), F_OK) == 0;
  const std::string path = stem + (isRaw ? ".bin" : ".npy");
  const Bytes bytes = isRaw ? readWholeFile(path) : dataOfNpy(path, tensor);
  if (int64_t(bytes.size()) != tensor["bytes"].integer())
    throw Fault(path + " needs " + tensor["bytes"].text() + " bytes of " + tensor["dtype"].text() +
                ", and has " + std::to_string(bytes.size()));
  return bytes;
}

/// In hexadecimal, without the bits beyond its type; or "NaN".
static std::string spell(const Json &tensor, const Bytes &element) {
  const size_t bits = bitsOf(tensor);
  if (isFloat(tensor)) {
    const int fraction = bits == 64                        ? 52
                         : bits == 32                      ? 23
                         : tensor["dtype"].text() == "f16" ? 10
                                                           : 7;
    const uint64_t sign = uint64_t{1} << (bits - 1);
    uint64_t pattern = 0;
    std::memcpy(&pattern, element.data(), element.size());
    if ((pattern & ~sign) > sign - (uint64_t{1} << fraction))
      return "NaN";
  }
  std::string digits = "0x";
  for (size_t digit = (bits + 3) / 4; digit-- > 0;) {
    const unsigned mask = (1U << std::min<size_t>(4, bits - 4 * digit)) - 1;
    digits += "0123456789abcdef"[uint8_t(element[digit / 2]) >> (digit % 2 * 4) & mask];
  }
  return digits;
}

static bool agrees(const Json &tensor, const Bytes &expected, const Bytes &actual) {
  const size_t size = elementBytes(tensor);
  const char *name = tensor["name"].text().c_str();
  size_t wrong = 0;
  for (size_t at = 0; at < expected.size(); at += size) {
    if (expected.compare(at, size, actual, at, size) == 0)
      continue;
    const std::string wanted = spell(tensor, expected.substr(at, size));
    const std::string found = spell(tensor, actual.substr(at, size));
    if (wanted != found && wrong++ == 0)
      std::printf("%s: element %zu is %s, expected %s\n", name, at / size, found.c_str(),
                  wanted.c_str());
  }
  std::printf("%s: %zu of %zu elements differ\n", name, wrong, expected.size() / size);
  return wrong == 0;
}

static bool test(const std::string &inputFolder, const std::string &expectedFolder) {
  const Json manifest = Json::parse(readWholeFile("manifest.json"));
  const size_t kernels = manifest["kernels"].items().size();
  if (manifest["steps"].items().size() != kernels)
    throw Fault("the host has work between the kernels, which only 'lockstep run' can do");
  std::map<std::string, Bytes> tensors;
  for (const Json &input : manifest["inputs"].items())
    tensors[input["name"].text()] = loadFrom(inputFolder, input);
  for (const Json &weight : manifest["weights"].items())
    tensors[weight["name"].text()] = loadHex(weight);
  auto load = [&](const Json &tensor) { return tensors.at(tensor["name"].text()); };
  for (size_t number = 0; number < kernels; ++number) {
    KernelRun run(manifest, number, load);
    run.call();
    run.finish(
        [&](const Json &tensor, const Bytes &bytes) { tensors[tensor["name"].text()] = bytes; });
  }
  bool passes = true;
  for (const Json &output : manifest["outputs"].items())
    passes = agrees(output, loadFrom(expectedFolder, output), load(output)) && passes;
  std::puts(passes ? "PASS" : "FAIL");
  return passes;
}

} // namespace bench

int main(int argc, char **argv) {
  try {
    if (argc != 2 && argc != 3)
      throw bench::Fault("usage: testbench INPUTS [EXPECTED]");
    return bench::test(argv[1], argv[argc - 1]) ? 0 : 1;
  } catch (const std::exception &fault) {
    std::printf("fault: %s\n", fault.what());
    return 2;
  }
}
