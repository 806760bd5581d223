#include "compiler/hardware/vitis/rules/Rules.h"

#include "llvm/Support/FormatVariadic.h"

using llvm::formatv;
using llvm::StringRef;

namespace lockstep::hardware::vitis {

std::optional<Pragma> interfaceOf(const Function &kernel, StringRef argument, StringRef mode) {
  for (const Statement &statement : kernel.body.inner)
    if (auto pragma = Pragma::of(statement); pragma && pragma->name == "interface" &&
                                             pragma->nameAt("port") == argument &&
                                             pragma->chooses("mode", mode))
      return pragma;
  return std::nullopt;
}

namespace {

class PragmaChecker {
public:
  PragmaChecker(const Source &source, const Function &function, Violations &found)
      : source(source), function(function), found(found) {
    for (const Variable &variable :
         llvm::concat<const Variable>(source.globals, function.parameters))
      visible[variable.name.text] = variable.type;
  }

  void visit(const Statement &statement) {
    std::optional<Pragma> pragma = Pragma::of(statement);
    if (!pragma) {
      if (std::optional<Variable> variable = source.variableOf(statement.tokens))
        visible[variable->name.text] = variable->type;
      return;
    }
    for (StringRef key : {"depth", "ii", "factor"})
      if (std::optional<int64_t> number = source.numberOf(pragma->value(key));
          number && *number < 1)
        return found.add(pragma->start, "directive_c2",
                         formatv("'{0}' needs {1} to be at least 1, and it is {2}", pragma->name,
                                 key == "ii" ? "II" : key, *number));
    StringRef port = pragma->nameAt("port");
    StringRef variable = pragma->nameAt("variable");
    if (pragma->name == "interface" && port != "return" && !function.parameter(port))
      found.add(pragma->start, "directive_c1",
                "'" + function.name.text + "' has no argument '" + port + "'");
    else if (pragma->has("variable") && !visible.contains(variable))
      found.add(pragma->start, "directive_c1",
                "'" + pragma->name + "' is for '" + variable + "', which is not declared above it");
    else if (pragma->name == "array_partition" || pragma->name == "array_reshape")
      checkPartition(*pragma, variable);
  }

private:
  void checkPartition(const Pragma &pragma, StringRef name) {
    auto refuse = [&](const llvm::Twine &cause) { found.add(pragma.start, "partition_c1", cause); };
    if (interfaceOf(function, name, "m_axi"))
      return refuse("'" + name + "' is an AXI master, which cannot be partitioned");
    const auto &extents = visible[name].extents;
    int64_t dimension = source.numberOf(pragma.value("dim")).value_or(1);
    if (dimension < 0 || dimension > std::ssize(extents) || extents.empty())
      return refuse(formatv("dim={0} is no dimension of '{1}', which has {2}", dimension, name,
                            extents.size()));
    if (!pragma.chooses("type", "cyclic") && !pragma.chooses("type", "block")) {
      if (pragma.has("type") && !pragma.chooses("type", "complete"))
        refuse("a partition is cyclic, block or complete, and not '" + pragma.nameAt("type") + "'");
      else if (pragma.has("factor"))
        refuse("a complete partition of '" + name + "' takes no factor");
      return;
    }
    if (!pragma.has("factor"))
      return refuse("a cyclic or block partition of '" + name + "' needs a factor");
    std::optional<int64_t> factor = source.numberOf(pragma.value("factor"));
    // Dimension 0 stands for all.
    for (auto [position, extent] : llvm::enumerate(extents))
      if ((dimension == 0 || dimension == static_cast<int64_t>(position) + 1) && factor && extent &&
          *factor > *extent)
        refuse(formatv("factor {0} is more than the {1} elements in dimension {2} of '{3}'",
                       *factor, *extent, position + 1, name));
  }

  const Source &source;
  const Function &function;
  Violations &found;
  llvm::StringMap<Type> visible;
};

} // namespace

void checkPragmas(const Source &source, Violations &found) {
  for (const Function &function : source.functions) {
    PragmaChecker checker(source, function, found);
    function.body.walk([&](const Statement &statement) { checker.visit(statement); });
  }
}

} // namespace lockstep::hardware::vitis
