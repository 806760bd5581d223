#include "golden/cases/CaseToml.h"

#include "semantics/ir/Files.h"
#include "semantics/ir/Nesting.h"

#include <sstream>
#include <toml++/toml.h>

namespace lockstep {

static constexpr int64_t caseFormat = 1;

static std::string placeOf(llvm::StringRef path, const toml::source_region &region) {
  return llvm::formatv("{0}:{1}:{2}", path, region.begin.line, region.begin.column);
}

/// Each `readValue` gives what the value should have been, or empty if it was that.
template <typename T>
static llvm::StringRef readValue(const toml::node &node, std::optional<T> &value) {
  if constexpr (std::is_same_v<T, double>) {
    value = node.value<double>();
    return value ? "" : "a number";
  } else {
    value = node.value_exact<T>();
    if (value)
      return "";
    if (std::is_same_v<T, bool>)
      return "true or false";
    return std::is_same_v<T, int64_t> ? "an integer" : "a string";
  }
}

static llvm::StringRef readValue(const toml::node &node, std::vector<std::string> &values) {
  auto append = [&](const toml::node &item) {
    values.push_back(item.value_or(std::string()));
    return item.is_string();
  };
  bool read = node.is_array() ? llvm::all_of(*node.as_array(), append) : append(node);
  return read ? "" : "a string or a list of strings";
}

static llvm::Error readOption(llvm::StringRef key, const toml::node &node, llvm::StringRef place,
                              CaseOptions &options) {
  std::optional<llvm::StringRef> needed;
  llvm::SmallVector<llvm::StringRef> known = {"format"};
  CaseOptions::forEach([&](llvm::StringRef name, auto member) {
    known.push_back(name);
    if (name == key)
      needed = readValue(node, options.*member);
  });
  if (!needed)
    return makeProblem(ProblemKind::BadInput,
                       "unknown key '" + key + "'; a case may set " + llvm::join(known, ", "),
                       place);
  if (!needed->empty())
    return makeProblem(ProblemKind::BadInput, "'" + key + "' must be " + *needed, place);
  // A stranger's case must not reach files outside its folder.
  if (options.board && options.board->find('/') != std::string::npos)
    return makeProblem(ProblemKind::BadInput,
                       "'board' must be a board's name, or a file beside this one", place);
  if (options.against && options.against->find('/') != std::string::npos)
    return makeProblem(ProblemKind::BadInput, "'against' must be a file beside this one", place);
  if (key == "pipeline")
    options.pipelinePlace = place;
  return options.validate(place);
}

llvm::Expected<CaseOptions> readCaseToml(llvm::StringRef path) {
  auto file = readFile(path);
  auto text = file ? decodeText((*file)->getBuffer(), path) : file.takeError();
  if (llvm::Error error = text ? checkKeyNesting(*text, path) : text.takeError())
    return error;
  toml::table table;
  try {
    table = toml::parse(std::string_view(*text));
  } catch (const toml::parse_error &error) {
    return makeProblem(ProblemKind::BadInput, error.description(), placeOf(path, error.source()));
  }

  // The format comes first: a newer one explains any unknown key.
  if (const toml::node *format = table.get("format");
      format && format->value_exact<int64_t>() != caseFormat)
    return makeProblem(ProblemKind::BadInput,
                       "this Lockstep reads only cases with 'format = " + llvm::Twine(caseFormat) +
                           "'",
                       placeOf(path, format->source()));
  table.erase("format");

  CaseOptions options;
  for (const auto &[key, node] : table)
    if (llvm::Error error = readOption(key.str(), node, placeOf(path, key.source()), options))
      return error;
  if (options.against) {
    llvm::StringRef folder = llvm::sys::path::parent_path(path);
    options.against = joinPath(folder, *options.against);
    if (llvm::Error error = checkInside(*options.against, folder))
      return error;
  }
  return options;
}

template <typename T>
static void writeValue(toml::table &table, std::string_view key, const std::optional<T> &value) {
  if (value)
    table.insert(key, *value);
}

static void writeValue(toml::table &table, std::string_view key,
                       const std::vector<std::string> &values) {
  toml::array list;
  list.insert(list.end(), values.begin(), values.end());
  if (!list.empty())
    table.insert(key, std::move(list));
}

llvm::Error writeCaseToml(llvm::StringRef path, llvm::StringRef heading,
                          const CaseOptions &options) {
  toml::table table{{"format", caseFormat}};
  CaseOptions::forEach(
      [&](std::string_view key, auto member) { writeValue(table, key, options.*member); });
  // A file elsewhere is no part of the case.
  if (options.against && options.against->find('/') != std::string::npos)
    table.erase("against");
  std::ostringstream text;
  text << heading.str() << table << '\n';
  return writeFile(path, text.str());
}

} // namespace lockstep
