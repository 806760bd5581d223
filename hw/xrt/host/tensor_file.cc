#include "tensor_file.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>

namespace lockstep {
namespace {

/// What a file holds.
struct Stored {
  char kind;    ///< As NumPy names it: b, i, u, f, or V for raw records.
  size_t width; ///< In bytes.
  Shape shape;
  bool isBigEndian = false;
  bool isColumnMajor = false;

  static Stored of(const Tensor &tensor) {
    char kind = tensor.bits == 1 ? 'b' : tensor.isFloat() ? 'f' : 'i';
    return {tensor.dtype == "bf16" || tensor.bits > 64 ? 'V' : kind, tensor.elementBytes,
            tensor.shape};
  }
  std::string type() const { return kind + std::to_string(width); }
  bool isInteger() const { return kind == 'b' || kind == 'i' || kind == 'u'; }
};

const std::string magic = "\x93NUMPY";

Failure badFile(const std::string &path, const std::string &cause) {
  return {Failure::BadInput, path + ": " + cause};
}

bool isNpy(const std::string &path) { return std::filesystem::path(path).extension() == ".npy"; }

size_t sizeOf(const std::string &path) {
  std::error_code error;
  size_t size = std::filesystem::file_size(path, error);
  if (error)
    throw badFile(path, "cannot be read: " + error.message());
  return size;
}

void readBytes(const std::string &path, size_t offset, void *target, size_t count) {
  if (size_t size = sizeOf(path); size < offset + count)
    throw badFile(path, "is cut short: it has " + std::to_string(size) + " bytes, and needs " +
                            std::to_string(offset + count));
  std::ifstream file(path, std::ios::binary);
  if (!file.seekg(offset).read(static_cast<char *>(target), count))
    throw badFile(path, std::string("cannot be read: ") + std::strerror(errno));
}

/// Gives where the values start.
size_t readNpyHeader(const std::string &path, Stored &stored) {
  char start[8];
  readBytes(path, 0, start, sizeof start);
  if (std::string(start, magic.size()) != magic || start[6] < 1 || start[6] > 3)
    throw badFile(path, "is not a NumPy file of version 1 to 3");
  size_t lengthBytes = start[6] == 1 ? 2 : 4;
  size_t length = 0;
  readBytes(path, sizeof start, &length, lengthBytes);
  std::string header(std::min(length, sizeOf(path)), ' ');
  readBytes(path, sizeof start + lengthBytes, header.data(), header.size());
  header.erase(std::remove(header.begin(), header.end(), ' '), header.end());
  std::replace(header.begin(), header.end(), '"', '\'');

  auto after = [&](const std::string &key) {
    size_t found = header.find(key);
    if (found == std::string::npos)
      throw badFile(path, "has no " + key + " in its header");
    return header.c_str() + found + key.size();
  };
  char order = 0;
  if (std::sscanf(after("'descr':"), "'%c%c%4zu", &order, &stored.kind, &stored.width) != 3)
    throw badFile(path, "holds no plain numbers");
  stored.isBigEndian = order == '>';
  stored.isColumnMajor = *after("'fortran_order':") == 'T';
  stored.shape.clear();
  char *end = nullptr;
  for (const char *next = after("'shape':("); *next != ')'; next = end + (*end == ',' ? 1 : 0)) {
    stored.shape.push_back(std::strtoull(next, &end, 10));
    if (end == next)
      throw badFile(path, "has no valid shape in its header");
  }
  return sizeof start + lengthBytes + length;
}

size_t columnMajor(size_t position, const Shape &shape) {
  size_t other = 0;
  for (size_t dimension = shape.size(); dimension-- > 0; position /= shape[dimension])
    other = other * shape[dimension] + position % shape[dimension];
  return other;
}

/// Whether all bits of `value` from `first` on are `wanted`.
bool endsIn(const std::vector<uint8_t> &value, size_t first, bool wanted) {
  for (size_t bit = first; bit < 8 * value.size(); ++bit)
    if ((value[bit / 8] >> bit % 8 & 1) != wanted)
      return false;
  return true;
}

/// Brings an integer to the tensor's width, and says whether it fits the tensor's bits.
bool packInteger(std::vector<uint8_t> &value, const Stored &stored, const Tensor &tensor) {
  bool isSigned = stored.kind == 'i' || stored.kind == 'V';
  bool isNegative = isSigned && value.back() >= 0x80;
  value.resize(std::max(stored.width, tensor.elementBytes), isNegative ? 0xff : 0);
  // In its own width an element may be written either way, since it has no sign of its own.
  bool mayUseTopBit = !isSigned || stored.width == tensor.elementBytes || tensor.bits == 1;
  return isNegative ? tensor.bits > 1 && endsIn(value, tensor.bits - 1, true)
                    : endsIn(value, tensor.bits - (mayUseTopBit ? 0 : 1), false);
}

} // namespace

void readTensor(const std::string &path, Tensor &tensor) {
  Stored needed = Stored::of(tensor);
  Stored stored = needed;
  size_t start = isNpy(path) ? readNpyHeader(path, stored) : 0;
  bool isConvertible =
      stored.isInteger() && needed.isInteger() && stored.width >= 1 && stored.width <= 8;
  if (stored.shape != needed.shape || (stored.type() != needed.type() && !isConvertible))
    throw badFile(path, "holds NumPy's " + stored.type() + " of shape (" +
                            commaSeparated(stored.shape) + "), and " + tensor.name + " needs its " +
                            needed.type() + " of shape (" + commaSeparated(needed.shape) + ")");
  std::vector<uint8_t> values(tensor.size * stored.width);
  if (sizeOf(path) != start + values.size())
    throw badFile(path, "has " + std::to_string(sizeOf(path)) + " bytes, and needs " +
                            std::to_string(start + values.size()) + " for " + tensor.name);
  readBytes(path, start, values.data(), values.size());

  std::vector<uint8_t> value;
  for (size_t position = 0; position < tensor.size; ++position) {
    size_t source = stored.isColumnMajor ? columnMajor(position, tensor.shape) : position;
    const uint8_t *first = values.data() + source * stored.width;
    value.assign(first, first + stored.width);
    if (stored.isBigEndian)
      std::reverse(value.begin(), value.end());
    if (!tensor.isFloat() && !packInteger(value, stored, tensor))
      throw badFile(path, "the value at position " + std::to_string(position) + " does not fit " +
                              tensor.dtype + ", the type of " + tensor.name);
    std::copy_n(value.begin(), tensor.elementBytes, tensor.element(position));
  }
  tensor.clearSpareBits();
}

void readPacked(const std::string &path, size_t offset, Tensor &tensor) {
  readBytes(path, offset, tensor.data(), tensor.bytes());
}

void writeTensor(const std::string &path, const Tensor &tensor) {
  std::string contents;
  if (isNpy(path)) {
    Stored stored = Stored::of(tensor);
    std::string header = std::string("{'descr': '") +
                         (stored.width == 1 || stored.kind == 'V' ? "|" : "<") + stored.type() +
                         "', 'fortran_order': False, 'shape': (" + commaSeparated(tensor.shape) +
                         (tensor.shape.size() == 1 ? "," : "") + "), }";
    // Ten bytes come before it, and the values start at a multiple of 64.
    header.resize((10 + header.size()) / 64 * 64 + 53, ' ');
    header += '\n';
    contents = magic + '\1' + '\0' + char(header.size() % 256) + char(header.size() / 256) + header;
  }
  for (size_t position = 0; position < tensor.size; ++position)
    for (uint8_t byte : tensor.unpacked(position))
      contents += static_cast<char>(byte);
  std::ofstream file(path, std::ios::binary);
  if (!file.write(contents.data(), contents.size()).flush())
    throw badFile(path, std::string("cannot be written: ") + std::strerror(errno));
}

} // namespace lockstep
