#include "semantics/ir/Board.h"

#include "semantics/ir/Files.h"
#include "semantics/ir/HardwareFiles.h"
#include "semantics/ir/Nesting.h"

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
  Fields(const toml::table &table, const toml::table &defaults, llvm::StringRef file)
      : table(table), defaults(defaults), file(file) {}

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

  /// False if it is absent.
  bool truth(const std::string &key) {
    const toml::node *node = find(key);
    if (node && !node->is_boolean())
      complain(node, "'" + key + "' needs true or false");
    return node && node->value_or(false);
  }

  const toml::node *find(const std::string &key) {
    known.insert(key);
    const toml::node *node = table.at_path(key).node();
    return node ? node : defaults.at_path(key).node();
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
  void refuseUnknown(const toml::node &node, const std::string &key) {
    if (const toml::table *section = node.as_table()) {
      for (auto &&[name, inner] : *section)
        refuseUnknown(inner, key + (key.empty() ? "" : ".") + std::string(name.str()));
    } else if (const toml::array *list = node.as_array(); list && !list->empty()) {
      for (size_t position = 0; position < list->size(); ++position)
        refuseUnknown((*list)[position], llvm::formatv("{0}[{1}]", key, position));
    } else if (!known.contains(key)) {
      complain(&node, "a board file has no key '" + key + "'");
    }
  }

  const toml::table &table;
  const toml::table &defaults;
  llvm::StringRef file;
  llvm::StringSet<> known;
  std::string message;
  std::string place;
};

} // namespace

static constexpr int64_t most = 1 << 30;
static constexpr int64_t longest = 256;

static Resources readAmounts(Fields &fields, const std::string &section,
                             std::initializer_list<llvm::StringRef> keys) {
  Resources amounts;
  for (const ResourceKind &kind : resourceKinds)
    if (llvm::is_contained(keys, kind.key))
      amounts.*kind.amount = fields.integer(section + "." + kind.key.str(), 0, most);
  return amounts;
}

static Board::Floats readFloats(Fields &fields, const std::string &format) {
  auto read = [&](const char *name) {
    std::string section = "floats." + format + "." + name;
    return Board::FloatOperator{fields.integer(section + ".latency", 1, longest),
                                readAmounts(fields, section, {"dsp", "lut", "ff"})};
  };
  return {read("add"),  read("multiply"), read("divide"),
          read("sqrt"), read("compare"),  read("convert")};
}

static void readOperators(Fields &fields, Board &board) {
  board.latency = {.add = fields.integer("latency.add", 0, longest),
                   .compare = fields.integer("latency.compare", 0, longest),
                   .logic = fields.integer("latency.logic", 0, longest),
                   .select = fields.integer("latency.select", 0, longest),
                   .shift = fields.integer("latency.shift", 0, longest),
                   .multiply = fields.integer("latency.multiply", 0, longest),
                   .divide = fields.integer("latency.divide", 1, longest),
                   .streamRead = fields.integer("latency.stream_read", 0, longest),
                   .memoryRead = fields.integer("latency.memory_read", 1, longest)};
  auto luts = [&](const std::string &name) { return fields.integer("luts." + name, 0, 1 << 20); };
  board.luts = {luts("add"),    luts("compare"), luts("logic"),
                luts("select"), luts("shift"),   luts("divide")};
  board.f16 = readFloats(fields, "f16");
  board.bf16 = readFloats(fields, "bf16");
  board.f32 = readFloats(fields, "f32");
  board.f64 = readFloats(fields, "f64");
}

static Board::Vitis readVitis(Fields &fields) {
  auto optional = [&](const std::string &key) { return fields.find(key) ? fields.text(key) : ""; };
  Board::Vitis vitis{optional("vitis.platform"), optional("vitis.host")};
  // It ends up in a Makefile and on a command line.
  if (!llvm::all_of(vitis.platform,
                    [](char c) { return llvm::isAlnum(c) || llvm::StringRef("_-./").contains(c); }))
    fields.complain(fields.find("vitis.platform"),
                    "'vitis.platform' needs only letters, digits and any of _-./");
  if (!vitis.host.empty() && vitis.host != "x86" && vitis.host != "aarch64")
    fields.complain(fields.find("vitis.host"), "'vitis.host' needs x86 or aarch64");
  return vitis;
}

/// Format 1 knew no LUTs, flip-flops, dies or bandwidth, so none of them may limit a design.
static void fillInFormat1(Board &board) {
  board.resources.lut = board.resources.ff = most;
  board.resources.lutramBits = board.onChipBits();
  board.dies = {board.resources};
  board.memory.megabytesPerSecond = board.memory.wordBits / 8 * board.clockMhz;
  board.memory.kind = "HBM";
}

static void readFormat2(Fields &fields, Board &board) {
  board.resources += readAmounts(fields, "resources", {"lut", "ff"});
  // A quarter of the LUTs, at 64 bits each.
  board.resources.lutramBits = board.resources.lut * 16;
  constexpr size_t mostDies = 16;
  const toml::node *dies = fields.find("dies");
  if (!dies)
    board.dies = {board.resources};
  else if (!dies->is_array_of_tables() || dies->as_array()->size() > mostDies)
    fields.complain(dies, llvm::formatv("'dies' needs a list of 1 to {0} tables", mostDies));
  else
    for (size_t die = 0; die < dies->as_array()->size(); ++die)
      board.dies.push_back(readAmounts(fields, llvm::formatv("dies[{0}]", die),
                                       {"dsp", "lut", "ff", "bram", "uram"}));
  board.memory.megabytesPerSecond = fields.integer("memory.megabytes_per_second", 1, most);
  if (fields.find("memory.die"))
    board.memory.die = fields.integer("memory.die", 0, std::ssize(board.dies) - 1);
  board.memory.kind = fields.text("memory.kind");
  if (board.memory.kind.empty() || !llvm::all_of(board.memory.kind, llvm::isAlnum))
    fields.complain(fields.find("memory.kind"), "'memory.kind' needs letters and digits only");
}

/// What a cycle leaves after 0.3 ns for the registers and the clock's skew, at 0.3 ns for each LUT
/// and its wire.
static int64_t levelsWithinCycle(int64_t clockMhz) {
  constexpr int64_t picosecondsPerLevel = 300;
  return std::max<int64_t>(1, 1'000'000 / clockMhz / picosecondsPerLevel - 1);
}

static llvm::Expected<Board> readBoard(Fields fields) {
  int64_t format = fields.integer("format", 1, Board::format);
  Board board{.name = fields.text("name"), .clockMhz = fields.integer("clock_mhz", 1, 1 << 20)};
  board.logicDepth = fields.find("logic_depth")
                         ? fields.integer("logic_depth", 1, 1 << 20)
                         : levelsWithinCycle(std::max<int64_t>(1, board.clockMhz));
  board.resources += readAmounts(fields, "resources", {"dsp", "bram", "uram"});
  board.resources.dspInputBits = {fields.integer("resources.dsp_input_bits[0]", 2, 128),
                                  fields.integer("resources.dsp_input_bits[1]", 2, 128)};
  board.memory = {.channels = fields.integer("memory.channels", 1, 1024),
                  .wordBits = fields.integer("memory.word_bits", 64, 4096),
                  .interval = fields.integer("memory.interval", 1, longest),
                  .latency = fields.integer("memory.latency", 1, 65536),
                  .outstanding = fields.integer("memory.outstanding", 1, 65536)};
  if (!llvm::isPowerOf2_64(board.memory.wordBits))
    fields.complain(fields.find("memory.word_bits"), "'memory.word_bits' needs a power of two");
  readOperators(fields, board);
  board.vitis = readVitis(fields);
  board.flushesSubnormals = fields.truth("flushes_subnormals");
  if (format == 1)
    fillInFormat1(board);
  else
    readFormat2(fields, board);
  if (llvm::Error error = fields.finish())
    return error;
  return board;
}

static llvm::Expected<Board> parseBoard(llvm::StringRef text, llvm::StringRef file) {
  static const toml::table defaults =
      toml::parse(std::string_view(hardwareFiles("operators").front().text));
  if (llvm::Error error = checkKeyNesting(text, file))
    return error;
  toml::table table;
  try {
    table = toml::parse(std::string_view(text));
  } catch (const toml::parse_error &error) {
    const toml::source_position &start = error.source().begin;
    return makeProblem(ProblemKind::BadInput, llvm::StringRef(error.description()),
                       llvm::formatv("{0}:{1}:{2}", file, start.line, start.column).str());
  }
  return readBoard(Fields(table, defaults, file));
}

int64_t Board::requestInterval(int64_t bytes) const {
  return std::max(memory.interval,
                  llvm::divideCeilSigned(bytes * clockMhz, memory.megabytesPerSecond));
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
