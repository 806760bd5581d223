#include "semantics/ir/Board.h"

#include "semantics/ir/Files.h"
#include "semantics/ir/HardwareFiles.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

#include <toml++/toml.h>

namespace lockstep {
namespace {

/// Reads fields by dotted key, and keeps the first complaint.
class Fields {
public:
  Fields(const toml::table &table, llvm::StringRef file) : table(table), file(file) {}

  int64_t integer(const std::string &key, int64_t least, int64_t most) {
    const toml::node *node = find(key);
    std::optional<int64_t> value = node ? node->value_exact<int64_t>() : std::nullopt;
    if (!value || *value < least || *value > most)
      complain(node, llvm::formatv("'{0}' needs a whole number from {1} to {2}", key, least, most));
    return value.value_or(least);
  }

  std::string text(const std::string &key) {
    const toml::node *node = find(key);
    if (!node || !node->is_string())
      complain(node, "'" + key + "' needs a string");
    return node ? node->value_or(std::string()) : std::string();
  }

  const toml::node *find(const std::string &key) {
    known.insert(llvm::StringRef(key).split('[').first);
    return table.at_path(key).node();
  }

  void complain(const toml::node *node, const std::string &cause) {
    if (!message.empty())
      return;
    message = cause;
    place = file.str();
    if (node)
      place += llvm::formatv(":{0}:{1}", node->source().begin.line, node->source().begin.column);
  }

  llvm::Error finish() {
    refuseUnknown(table, "");
    return message.empty() ? llvm::Error::success()
                           : makeProblem(ProblemKind::BadInput, message, place);
  }

private:
  void refuseUnknown(const toml::table &section, const std::string &prefix) {
    for (auto &&[key, node] : section) {
      std::string dotted = prefix + std::string(key.str());
      if (node.is_table())
        refuseUnknown(*node.as_table(), dotted + ".");
      else if (!known.contains(dotted))
        complain(&node, "a board file has no key '" + dotted + "'");
    }
  }

  const toml::table &table;
  llvm::StringRef file;
  llvm::StringSet<> known;
  std::string message;
  std::string place;
};

} // namespace

static llvm::Expected<Board> readBoard(const toml::table &table, llvm::StringRef file) {
  constexpr int64_t most = 1 << 20;
  constexpr int64_t longest = 256;
  Fields fields(table, file);
  fields.integer("format", Board::format, Board::format);
  Board board{.name = fields.text("name"), .clockMhz = fields.integer("clock_mhz", 1, most)};
  board.resources = {.dsp = fields.integer("resources.dsp", 0, most),
                     .bram = fields.integer("resources.bram", 0, most),
                     .uram = fields.integer("resources.uram", 0, most),
                     .dspInputBits = {fields.integer("resources.dsp_input_bits[0]", 2, 128),
                                      fields.integer("resources.dsp_input_bits[1]", 2, 128)}};
  board.memory = {.channels = fields.integer("memory.channels", 1, 1024),
                  .wordBits = fields.integer("memory.word_bits", 64, 4096),
                  .interval = fields.integer("memory.interval", 1, longest),
                  .latency = fields.integer("memory.latency", 1, 65536),
                  .outstanding = fields.integer("memory.outstanding", 1, 65536)};
  if (!llvm::isPowerOf2_64(board.memory.wordBits))
    fields.complain(fields.find("memory.word_bits"), "'memory.word_bits' needs a power of two");
  board.latency = {.add = fields.integer("latency.add", 0, longest),
                   .compare = fields.integer("latency.compare", 0, longest),
                   .logic = fields.integer("latency.logic", 0, longest),
                   .select = fields.integer("latency.select", 0, longest),
                   .shift = fields.integer("latency.shift", 0, longest),
                   .multiply = fields.integer("latency.multiply", 0, longest),
                   .divide = fields.integer("latency.divide", 1, longest),
                   .streamRead = fields.integer("latency.stream_read", 0, longest),
                   .memoryRead = fields.integer("latency.memory_read", 1, longest)};
  if (llvm::Error error = fields.finish())
    return error;
  return board;
}

static llvm::Expected<Board> parseBoard(llvm::StringRef text, llvm::StringRef file) {
  toml::table table;
  try {
    table = toml::parse(std::string_view(text));
  } catch (const toml::parse_error &error) {
    const toml::source_position &start = error.source().begin;
    return makeProblem(ProblemKind::BadInput, llvm::StringRef(error.description()),
                       llvm::formatv("{0}:{1}:{2}", file, start.line, start.column).str());
  }
  return readBoard(table, file);
}

llvm::Expected<Board> Board::load(llvm::StringRef nameOrPath) {
  llvm::SmallVector<llvm::StringRef> names;
  for (const HardwareFile &file : hardwareFiles("boards")) {
    names.push_back(llvm::sys::path::stem(file.path));
    if (names.back() == nameOrPath)
      return parseBoard(file.text, file.path);
  }
  if (!llvm::sys::fs::exists(nameOrPath))
    return makeProblem(ProblemKind::BadInput, "there is no board '" + nameOrPath + "'; use " +
                                                  llvm::join(names, ", ") +
                                                  " or the path of a board file");
  auto text = readFile(nameOrPath);
  if (!text)
    return text.takeError();
  return parseBoard((*text)->getBuffer(), nameOrPath);
}

} // namespace lockstep
