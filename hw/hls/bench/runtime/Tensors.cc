#include "Tensors.h"

#include "Fault.h"

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace bench {

const Json &tensorNamed(const Json &manifest, const std::string &name) {
  for (const char *kind : {"inputs", "outputs", "weights", "workspace"})
    for (const Json &tensor : manifest[kind].items())
      if (tensor["name"].text() == name)
        return tensor;
  throw Fault("manifest.json lists no tensor " + quoted(name));
}

size_t elementBytes(const Json &tensor) {
  int64_t bytes = tensor["bytes"].integer();
  for (int64_t extent : tensor["shape"].integers())
    bytes /= std::max<int64_t>(extent, 1);
  return std::max<int64_t>(bytes, 1);
}

std::string readWholeFile(const std::string &path) {
  std::FILE *file = std::fopen(path.c_str(), "rb");
  if (file == nullptr)
    throw Fault("cannot read " + path);
  std::string contents;
  char piece[1 << 16];
  while (size_t size = std::fread(piece, 1, sizeof(piece), file))
    contents.append(piece, size);
  std::fclose(file);
  return contents;
}

static std::string hexFileOf(const Json &tensor) {
  const std::string &name = tensor["name"].text();
  return (name.compare(0, 7, "weight_") == 0 ? "bench/" : "") + name + ".hex";
}

Bytes loadHex(const Json &tensor) {
  const std::string lines = readWholeFile(hexFileOf(tensor));
  Bytes bytes;
  bool isWhole = true;
  int digits = 0;
  for (unsigned char c : lines) {
    if (std::isspace(c) != 0)
      continue;
    isWhole = isWhole && std::isxdigit(c) != 0;
    const int digit = c <= '9' ? c - '0' : (c | 32) - 'a' + 10;
    if ((digits ^= 1) != 0)
      bytes.push_back(char(digit * 16));
    else
      bytes.back() = char(bytes.back() | digit);
  }
  if (!isWhole || digits != 0 || int64_t(bytes.size()) != tensor["bytes"].integer())
    throw Fault(hexFileOf(tensor) + " needs " + tensor["bytes"].text() +
                " lines of two hexadecimal digits");
  return bytes;
}

void saveHex(const Json &tensor, const Bytes &bytes) {
  const char *const digits = "0123456789abcdef";
  std::string lines;
  for (unsigned char byte : bytes)
    lines += {digits[byte >> 4], digits[byte & 15], '\n'};
  std::FILE *file = std::fopen(hexFileOf(tensor).c_str(), "wb");
  const bool isWritten = file && std::fwrite(lines.data(), 1, lines.size(), file) == lines.size();
  if (file == nullptr || std::fclose(file) != 0 || !isWritten)
    throw Fault("cannot write " + hexFileOf(tensor));
}

/// Gives `copy` the place of each piece in the tensor and in the port's memory, and its bytes.
/// Memory on chip holds tile after tile.
static void forEachPiece(const Json &tensor, const Json &port,
                         const std::function<void(size_t, size_t, size_t)> &copy) {
  const size_t total = tensor["bytes"].integer();
  if (!port.has("tile"))
    return copy(0, 0, total);
  const std::vector<int64_t> shape = tensor["shape"].integers();
  const std::vector<int64_t> tile = port["tile"].integers();
  auto divides = [](int64_t size, int64_t extent) { return size > 0 && extent % size == 0; };
  if (!std::equal(tile.begin(), tile.end(), shape.begin(), shape.end(), divides))
    throw Fault("the tile of port " + quoted(port["name"].text()) + " does not fit its tensor");
  const size_t size = elementBytes(tensor);
  for (size_t element = 0; element < total / size; ++element) {
    size_t rest = element, row = 0, rows = 1, lane = 0, lanes = 1;
    for (size_t d = shape.size(); d-- > 0; rest /= shape[d]) {
      row += rest % shape[d] / tile[d] * rows;
      lane += rest % tile[d] * lanes;
      rows *= shape[d] / tile[d];
      lanes *= tile[d];
    }
    copy(element * size, (row * lanes + lane) * size, size);
  }
}

static bool isWritten(const Json &port) { return port["access"].text() == "write"; }

KernelRun::KernelRun(const Json &manifest, size_t number, const Load &load)
    : manifest(manifest), kernel(manifest["kernels"].items().at(number)) {
  std::vector<Port> ports;
  for (const Json &port : kernel["ports"].items()) {
    const Json &tensor = tensorNamed(manifest, port["tensor"].text());
    const size_t token = std::max<int64_t>(port["elements"].integer(), 1) * elementBytes(tensor);
    const size_t bytes = (tensor["bytes"].integer() + token - 1) / token * token;
    void *data = nullptr;
    if (posix_memalign(&data, 4096, bytes) != 0)
      throw Fault(quoted(tensor["name"].text()) + " does not fit in this machine's memory");
    memories.emplace_back(static_cast<char *>(data), std::free);
    // Not zero, so that a result that is never written shows.
    std::memset(data, 0xa5, bytes);
    if (!isWritten(port)) {
      const Bytes contents = load(tensor);
      forEachPiece(tensor, port, [&](size_t inTensor, size_t inMemory, size_t size) {
        std::memcpy(memories.back().get() + inMemory, &contents[inTensor], size);
      });
    }
    ports.push_back({{data, bytes}, isWritten(port)});
  }
  launch.reset(launchKernel(number, ports.data(), ports.size()));
  if (!launch)
    throw Fault(quoted(kernel["top"].text()) + " does not have the manifest's ports");
}

void KernelRun::finish(const Save &save) {
  if (!launch->finish())
    throw Fault("a stream of " + quoted(kernel["top"].text()) + " did not move exactly its tensor");
  for (size_t number = 0; number < memories.size(); ++number) {
    const Json &port = kernel["ports"].items()[number];
    if (!isWritten(port))
      continue;
    const Json &tensor = tensorNamed(manifest, port["tensor"].text());
    Bytes contents(tensor["bytes"].integer(), '\0');
    forEachPiece(tensor, port, [&](size_t inTensor, size_t inMemory, size_t size) {
      std::memcpy(&contents[inTensor], memories[number].get() + inMemory, size);
    });
    save(tensor, contents);
  }
}

} // namespace bench
