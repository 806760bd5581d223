#include "compiler/hardware/vitis/rules/Rules.h"
#include "semantics/ir/Files.h"

#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace lockstep::hardware::vitis {
namespace {

class Connectivity {
public:
  Connectivity(llvm::ArrayRef<const Source *> sources, llvm::StringSet<> &made, Violations &found)
      : sources(sources), made(made), found(found) {}

  void check(StringRef path, StringRef text) {
    std::vector<Token> lines;
    StringRef section;
    int number = 0;
    for (StringRef line : llvm::split(text, '\n')) {
      ++number;
      line = line.split('#').first.trim();
      if (line.starts_with("["))
        section = line;
      else if (section == "[connectivity]" && !line.empty())
        lines.push_back({line, path, number});
    }
    // The linker takes the lines in any order.
    for (bool makesUnits : {true, false})
      for (const Token &line : lines)
        if ((keyOf(line) == "nk") == makesUnits)
          checkLine(line);
    for (const auto &[name, unit] : units)
      if (unit.kernel)
        checkAllLinked(name, unit);
  }

private:
  struct Unit {
    Token line;
    const Source *source = nullptr;
    const Function *kernel = nullptr;
    llvm::StringSet<> linked;
  };

  static StringRef keyOf(const Token &line) { return line.text.split('=').first.trim(); }

  void checkLine(const Token &line) {
    StringRef key = keyOf(line);
    auto [first, rest] = line.text.split('=').second.trim().split(':');
    if (key == "nk") {
      addUnits(line, first, rest);
    } else if (key == "sp") {
      link(line, first, "m_axi");
    } else if (key == "stream_connect" || key == "sc") {
      StringRef reader = rest.split(':').first;
      if (first.split('.').first == reader.split('.').first)
        found.add(line, "link_c3", "a compute unit cannot feed its own stream");
      link(line, first, "axis", &Use::writes);
      link(line, reader, "axis", &Use::reads);
    } else if (key == "slr") {
      unitNamed(line, first);
    }
  }

  void addUnits(const Token &line, StringRef kernel, StringRef countAndNames) {
    auto [count, names] = countAndNames.split(':');
    made.insert(kernel);
    Unit unit{line};
    for (const Source *source : sources)
      if (const Function *function = source->function(kernel); function && function->hasCLinkage)
        std::tie(unit.source, unit.kernel) = std::pair(source, function);
    if (!unit.kernel)
      found.add(line, "link_c1", "no source defines an extern \"C\" kernel '" + kernel + "'");
    llvm::SmallVector<StringRef> listed;
    llvm::SplitString(names, listed, ",.");
    if (!listed.empty() && count.trim() != std::to_string(listed.size()))
      found.add(line, "link_c1",
                "this makes " + count + " compute units, and names " + llvm::Twine(listed.size()));
    for (StringRef name : listed)
      units[name.str()] = unit;
    if (listed.empty())
      units[kernel.str() + "_1"] = unit;
  }

  Unit *unitNamed(const Token &line, StringRef name) {
    auto unit = units.find(name.str());
    if (unit == units.end())
      found.add(line, "link_c1", "no 'nk' line makes a compute unit '" + name + "'");
    return unit == units.end() || !unit->second.kernel ? nullptr : &unit->second;
  }

  /// `end` is `UNIT.ARGUMENT`. A stream's end must be used in the given direction.
  void link(const Token &line, StringRef end, StringRef mode, bool Use::*direction = nullptr) {
    auto [name, argument] = end.split('.');
    Unit *unit = unitNamed(line, name);
    if (!unit)
      return;
    if (!interfaceOf(*unit->kernel, argument, mode) || !unit->kernel->parameter(argument))
      found.add(line, "link_c1",
                "kernel '" + unit->kernel->name.text + "' has no " + mode + " port '" + argument +
                    "'");
    else if (!unit->linked.insert(argument).second)
      found.add(line, "link_c2", "'" + end + "' is connected twice");
    else if (direction && !(Use::of(*unit->source, *unit->kernel, argument).*direction))
      found.add(line, "link_c3",
                "a stream leads from its writer to its reader, and '" + end + "' is never " +
                    (direction == &Use::writes ? "written" : "read"));
  }

  void checkAllLinked(StringRef name, const Unit &unit) {
    for (const Variable &argument : unit.kernel->parameters)
      for (auto [mode, key] : {std::pair("m_axi", "sp"), {"axis", "stream_connect"}})
        if (interfaceOf(*unit.kernel, argument.name.text, mode) &&
            !unit.linked.contains(argument.name.text))
          found.add(unit.line, "link_c2",
                    "no '" + llvm::Twine(key) + "' line connects '" + name + "." +
                        argument.name.text + "'");
  }

  llvm::ArrayRef<const Source *> sources;
  llvm::StringSet<> &made; ///< The kernels that have a compute unit.
  Violations &found;
  std::map<std::string, Unit> units;
};

} // namespace

llvm::Error checkLinks(llvm::ArrayRef<std::string> paths, llvm::ArrayRef<const Source *> sources,
                       Violations &found) {
  llvm::StringSet<> made;
  for (const std::string &path : paths) {
    auto file = readFile(path);
    if (!file)
      return file.takeError();
    Connectivity(sources, made, found).check(path, (*file)->getBuffer());
  }
  for (const Source *source : sources)
    for (const Function &function : source->functions)
      if (function.hasCLinkage && !made.contains(function.name.text))
        found.add(function.name, "link_c2",
                  "no connectivity file has an 'nk' line for '" + function.name.text +
                      "', so none of its ports is connected");
  return llvm::Error::success();
}

} // namespace lockstep::hardware::vitis
