// NumPy's .npz: a ZIP archive of .npy files, stored or deflated.
#include "semantics/ir/arrays/StoredArray.h"

#include "llvm/Support/CRC.h"
#include "llvm/Support/Compression.h"

using llvm::StringRef;

namespace lockstep {

namespace {

struct Member {
  StringRef name, packed;
  uint64_t size = 0;
  uint32_t checksum = 0;
  bool deflated = false;
};

} // namespace

/// A little-endian field. Bytes past the end read as zero.
static uint64_t fieldAt(StringRef bytes, uint64_t offset, size_t width) {
  uint64_t value = 0;
  for (uint8_t byte : llvm::reverse(bytes.substr(offset, width).bytes()))
    value = (value << 8) | byte;
  return value;
}

static llvm::Error damaged(const llvm::Twine &cause, StringRef path) {
  return makeProblem(ProblemKind::BadInput, "is truncated or damaged: " + cause, path);
}

/// The first `size` bytes that `packed` unpacks to, or fewer if it ends or is damaged.
static std::string inflate(StringRef packed, size_t size) {
  // LLVM takes zlib streams, which are deflate between a header and a checksum. It fills the buffer
  // before it misses the checksum, and ZIP has one of its own.
  std::string stream = ("\x78\x9C" + packed).str();
  std::string bytes(size, '\0');
  llvm::consumeError(llvm::compression::zlib::decompress(
      llvm::arrayRefFromStringRef(stream), reinterpret_cast<uint8_t *>(bytes.data()), size));
  bytes.resize(size);
  return bytes;
}

/// Sizes and offsets that need more than 32 bits stand in an extra field.
static void widenFields(StringRef extra, llvm::ArrayRef<uint64_t *> fields) {
  while (!extra.empty() && fieldAt(extra, 0, 2) != 1)
    extra = extra.substr(4 + fieldAt(extra, 2, 2));
  extra = extra.substr(4);
  for (uint64_t *field : fields) {
    if (*field == UINT32_MAX) {
      *field = fieldAt(extra, 0, 8);
      extra = extra.substr(8);
    }
  }
}

/// Takes one entry off the front of the archive's directory.
static llvm::Expected<Member> takeMember(StringRef &directory, StringRef file, StringRef path) {
  constexpr uint64_t entryBytes = 46;
  constexpr uint64_t localHeaderBytes = 30;
  constexpr uint64_t bestDeflateRatio = 1032;
  StringRef entry = directory;
  if (!entry.starts_with("PK\1\2") || entry.size() < entryBytes)
    return damaged("its list of arrays is incomplete", path);
  uint64_t method = fieldAt(entry, 10, 2);
  uint64_t packedSize = fieldAt(entry, 20, 4);
  uint64_t offset = fieldAt(entry, 42, 4);
  Member member{.name = entry.substr(entryBytes, fieldAt(entry, 28, 2)),
                .size = fieldAt(entry, 24, 4),
                .checksum = static_cast<uint32_t>(fieldAt(entry, 16, 4)),
                .deflated = method == 8};
  StringRef extra = entry.substr(entryBytes + member.name.size(), fieldAt(entry, 30, 2));
  widenFields(extra, {&member.size, &packedSize, &offset});
  directory = entry.substr(entryBytes + member.name.size() + extra.size() + fieldAt(entry, 32, 2));

  if ((method != 0 && !member.deflated) || (fieldAt(entry, 8, 2) & 1) != 0)
    return makeProblem(ProblemKind::BadInput,
                       "is encrypted, or packed by another method than deflate; save it with "
                       "numpy.savez or numpy.savez_compressed",
                       path);
  StringRef local = file.substr(offset);
  member.packed =
      local.substr(localHeaderBytes + fieldAt(local, 26, 2) + fieldAt(local, 28, 2), packedSize);
  bool plausible =
      member.deflated ? member.size / bestDeflateRatio <= packedSize : member.size == packedSize;
  if (!local.starts_with("PK\3\4") || member.packed.size() != packedSize || !plausible)
    return damaged("'" + member.name + "' does not have the size that it claims", path);
  if (local.substr(localHeaderBytes, fieldAt(local, 26, 2)) != member.name)
    return damaged("its list of arrays does not match their names", path);
  return member;
}

static StoredArray describeMember(const Member &member, StringRef path) {
  // Far more than the header of any array of plain numbers.
  constexpr size_t headerRoom = 4096;
  std::string name = member.name.drop_back(strlen(".npy")).str();
  std::string start = member.deflated
                          ? inflate(member.packed.take_front(4 * headerRoom), headerRoom)
                          : member.packed.take_front(headerRoom).str();
  std::string source = (path + ":" + name).str();
  // An array that is no tensor, such as a pickled object, matters only if it is asked for.
  StoredArray array =
      llvm::expectedToOptional(parseNpyHeader(start, member.size, source))
          .value_or(
              StoredArray{.type = {.kind = 'O', .width = 1, .name = "objects or damaged data"}});
  array.name = name;
  array.contents = [member, source](std::string &storage) -> llvm::Expected<StringRef> {
    StringRef bytes = member.packed;
    if (member.deflated) {
      storage = inflate(member.packed, member.size);
      bytes = storage;
    }
    if (bytes.size() != member.size ||
        llvm::crc32(llvm::arrayRefFromStringRef(bytes)) != member.checksum)
      return damaged("its checksum is wrong", source);
    return bytes;
  };
  return array;
}

llvm::Expected<std::vector<StoredArray>> parseNpz(StringRef file, StringRef path) {
  constexpr size_t endBytes = 22;
  constexpr size_t locatorBytes = 20;
  StringRef tail = file.take_back(endBytes + UINT16_MAX + locatorBytes);
  size_t at = tail.rfind("PK\5\6");
  if (at == StringRef::npos || tail.size() - at < endBytes)
    return damaged("it starts like a .npz archive, but its list of arrays is missing", path);
  uint64_t count = fieldAt(tail, at + 10, 2);
  uint64_t offset = fieldAt(tail, at + 16, 4);
  if (at >= locatorBytes && tail.substr(at - locatorBytes).starts_with("PK\6\7")) {
    StringRef wideEnd = file.substr(fieldAt(tail, at - locatorBytes + 8, 8));
    count = fieldAt(wideEnd, 32, 8);
    offset = fieldAt(wideEnd, 48, 8);
  }

  std::vector<StoredArray> arrays;
  StringRef directory = file.substr(offset);
  for (; count > 0; --count) {
    auto member = takeMember(directory, file, path);
    if (!member)
      return member.takeError();
    if (member->name.ends_with("data.pkl"))
      return makeProblem(ProblemKind::BadInput,
                         "is a PyTorch pickle; save the tensors with numpy.save or safetensors",
                         path);
    // The Finder adds a shadow of each file to the archives that it makes.
    if (!member->name.ends_with(".npy") || member->name.starts_with("__MACOSX/"))
      continue;
    arrays.push_back(describeMember(*member, path));
  }
  if (directory.starts_with("PK\1\2"))
    return damaged("it holds more arrays than it counts", path);
  return arrays;
}

} // namespace lockstep
