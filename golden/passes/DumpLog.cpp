#include "golden/passes/DumpLog.h"

#include "semantics/ir/Files.h"

using llvm::StringRef;

namespace lockstep {

namespace fs = llvm::sys::fs;

/// Takes `Canonicalizer (canonicalize)`, `Canonicalizer: canonicalize{...}` or `Canonicalizer`.
static StringRef passNameIn(StringRef title) {
  if (auto [name, argument] = title.split(": "); !argument.empty())
    return argument.take_until([](char c) { return c == '{' || c == ' '; });
  auto [name, argument] = title.rsplit(" (");
  return argument.consume_back(")") && !argument.empty() ? argument : name;
}

static std::optional<Dump> parseHeader(StringRef line) {
  auto [frame, title] = line.split(" IR Dump ");
  // LLVM's own dumps, of LLVM IR and machine code, are framed by `; ***` and `# ***`.
  if (!frame.ends_with("-----//") && !frame.ends_with("// ***") && frame != "***")
    return std::nullopt;
  Dump dump{.moment = title.starts_with("Before ") ? Dump::Before : Dump::After};
  if (!title.consume_front("Before ") && !title.consume_front("After "))
    return std::nullopt;
  for (StringRef end : {" //-----", " ***", " ('"})
    title = title.split(end).first;
  std::string rest = title.trim().str();
  for (const char *mark : {" Failed ", " Failed:"})
    if (size_t at = (rest + " ").find(mark); at != std::string::npos) {
      dump.failed = true;
      rest.erase(at, StringRef(mark).size() - 1);
    }
  dump.pass = passNameIn(rest);
  return dump;
}

static bool isAlias(StringRef line) {
  return (line.starts_with("#") || line.starts_with("!")) &&
         line.drop_until(llvm::isSpace).starts_with(" = ");
}

/// The braces that a line opens, less those that it closes.
static int braceBalance(StringRef line) {
  int balance = 0;
  bool quoted = false;
  for (size_t at = 0; at < line.size(); ++at) {
    char c = line[at];
    if (quoted && c == '\\')
      ++at;
    else if (c == '"')
      quoted = !quoted;
    else if (!quoted && line.substr(at).starts_with("//"))
      break;
    else if (!quoted && (c == '{' || c == '}'))
      balance += c == '{' ? 1 : -1;
  }
  return balance;
}

static bool isNameCharacter(char c) { return llvm::isAlnum(c) || StringRef("_.$-").contains(c); }

/// The name of the op that starts on this line, if one with a region or a symbol does.
static std::string opStartingOn(StringRef line) {
  if (line.consume_front("\"")) {
    auto [name, rest] = line.split('"');
    return rest.starts_with("(") ? name.str() : "";
  }
  StringRef name = line.take_while(isNameCharacter);
  StringRef rest = line.drop_front(name.size());
  if (!rest.starts_with(" ") || (!rest.contains('@') && braceBalance(rest) <= 0))
    return {};
  if (name == "module")
    return "builtin.module";
  return name == "func" || name.contains('.') ? name.str() : "";
}

/// Generic form gives the name on the op's first line or, in older versions, on its last.
static std::string symbolOf(StringRef first, StringRef last) {
  if (first.starts_with("\"")) {
    StringRef line = first.contains("sym_name = \"") ? first : last;
    return line.split("sym_name = \"").second.split('"').first.str();
  }
  StringRef name = first.split('{').first.split('@').second;
  return (name.consume_front("\"") ? name.split('"').first : name.take_while(isNameCharacter))
      .str();
}

namespace {

class Scanner {
public:
  Scanner(StringRef text, StringRef file, DumpLog &log) : rest(text), file(file), log(log) {}

  void run();

private:
  StringRef peek() const { return rest.split('\n').first.rtrim(); }
  bool atHeader() const { return rest.empty() || peek().contains(" IR Dump "); }
  StringRef take();
  void takeInto(Dump &dump) { (dump.text += take()) += '\n'; }
  void takeRemark();
  void readOp(Dump &dump);
  void readBody(Dump &dump);

  StringRef rest;
  unsigned line = 1;
  StringRef file;
  DumpLog &log;
};

} // namespace

StringRef Scanner::take() {
  StringRef text = peek();
  rest = rest.split('\n').second;
  ++line;
  return text;
}

void Scanner::takeRemark() {
  std::string place = llvm::formatv("{0}:{1}:1", file, line);
  StringRef text = take();
  if (log.crash.empty() && (text.starts_with("PLEASE submit a bug report") ||
                            text.starts_with("Stack dump") || text.starts_with("LLVM ERROR: ")))
    log.crash = place;
  if (!text.empty())
    (log.remarks += text) += '\n';
}

/// Inside an op, only block labels and closing brackets stand at the margin.
void Scanner::readOp(Dump &dump) {
  StringRef first = peek();
  StringRef last;
  int depth = 0;
  do {
    StringRef next = peek();
    if (depth > 0 && !next.empty() && !StringRef(" \t^})").contains(next.front())) {
      takeRemark();
      dump.text += '\n';
      continue;
    }
    last = next;
    depth += braceBalance(next);
    takeInto(dump);
  } while (depth > 0 && !atHeader());
  dump.op = opStartingOn(first);
  dump.symbol = symbolOf(first, last);
}

void Scanner::readBody(Dump &dump) {
  dump.place = {file.str(), line};
  while (!atHeader() && opStartingOn(peek()).empty()) {
    if (isAlias(peek())) {
      takeInto(dump);
    } else {
      takeRemark();
      dump.text += '\n';
    }
  }
  if (atHeader())
    return;
  readOp(dump);
  while (!atHeader() && isAlias(peek()))
    takeInto(dump);
  if (!rest.ltrim().starts_with("{-#"))
    return;
  while (!atHeader() && peek() != "#-}")
    takeInto(dump);
  if (!atHeader())
    takeInto(dump);
}

void Scanner::run() {
  std::optional<Dump> output;
  while (!rest.empty()) {
    StringRef next = peek();
    if (std::optional<Dump> dump = parseHeader(next)) {
      take();
      output.reset();
      log.crash.clear();
      readBody(*dump);
      log.dumps.push_back(std::move(*dump));
    } else if (!output && !next.contains(" IR Dump ") &&
               (isAlias(next) || opStartingOn(next) == "builtin.module") &&
               !StringRef(log.remarks).rtrim().ends_with("operation:")) {
      // A diagnostic shows an op below the words "see current operation:".
      readBody(output.emplace(Dump{.moment = Dump::End}));
    } else {
      takeRemark();
    }
  }
  if (output && output->isModule() && !log.dumps.empty())
    log.dumps.push_back(std::move(*output));
}

void DumpLog::scan(StringRef text, StringRef file) { Scanner(text, file, *this).run(); }

/// The files of a tree, in the order of the counters that open their names.
static llvm::Expected<std::vector<std::string>> listTree(StringRef folder) {
  std::vector<std::pair<std::vector<uint64_t>, std::string>> counted;
  std::error_code code;
  for (fs::recursive_directory_iterator entry(folder, code, /*follow_symlinks=*/false), end;
       !code && entry != end; entry.increment(code)) {
    StringRef name = llvm::sys::path::filename(entry->path());
    std::vector<uint64_t> counters;
    for (uint64_t counter = 0; !name.consumeInteger(10, counter) && name.consume_front("_");)
      counters.push_back(counter);
    if (!counters.empty() && name.ends_with(".mlir"))
      counted.emplace_back(std::move(counters), entry->path());
  }
  if (code)
    return makeProblem(ProblemKind::BadInput, "cannot list this folder: " + code.message(), folder);
  llvm::sort(counted);
  auto files = llvm::make_second_range(counted);
  return std::vector<std::string>(files.begin(), files.end());
}

llvm::Expected<DumpLog> DumpLog::read(StringRef path) {
  auto files = fs::is_directory(path) ? listTree(path) : std::vector{path.str()};
  if (!files)
    return files.takeError();
  DumpLog log;
  for (const std::string &file : *files) {
    auto contents = readFile(file);
    auto text = contents ? decodeText((*contents)->getBuffer(), file) : contents.takeError();
    if (!text)
      return text.takeError();
    log.scan(*text, file);
  }
  if (log.dumps.empty())
    return makeProblem(ProblemKind::BadInput,
                       "holds no IR dump; save the standard error of a compiler that was run with "
                       "--mlir-print-ir-after-all",
                       path);
  return log;
}

} // namespace lockstep
