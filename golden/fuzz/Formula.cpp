#include "golden/fuzz/Formula.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using llvm::formatv;
using llvm::StringRef;

namespace lockstep::fuzz {

static bool isAmong(StringRef word, StringRef words) {
  return llvm::is_contained(llvm::split(words, ' '), word);
}

namespace {

struct Scalar {
  std::string name;
  Element type;
};

class RegionWriter {
public:
  RegionWriter(StringRef formula, llvm::ArrayRef<Element> elements, const Operand *table)
      : rest(formula), table(table) {
    for (auto [position, element] : llvm::enumerate(elements)) {
      std::string name = position + 1 == elements.size() ? "out" : std::string(1, "xy"[position]);
      variables.emplace(name, Scalar{"%" + name, element});
      header.push_back(formatv("%{0}: {1}", name, element.name));
    }
  }

  std::string write() {
    Scalar result = term(variables.at("out").type);
    return "{\n  ^bb0(" + llvm::join(header, ", ") + "):\n" + lines + "    linalg.yield " +
           result.name + " : " + result.type.name.str() + "\n  }";
  }

private:
  /// The same text is computed once.
  Scalar define(const std::string &text, Element type) {
    auto [entry, isNew] = known.try_emplace(text, "%v" + std::to_string(known.size()));
    if (isNew)
      lines += "    " + entry->second + " = " + text + "\n";
    return {entry->second, type};
  }

  Scalar leaf(StringRef word, Element numberType) {
    if (auto variable = variables.find(word.str()); variable != variables.end())
      return variable->second;
    if (word.consume_front("d"))
      return define(formatv("linalg.index {0} : index", word), {"index"});
    StringRef point = numberType.isFloat() && !word.contains('.') ? ".0" : "";
    return define(formatv("arith.constant {0}{1} : {2}", word, point, numberType.name), numberType);
  }

  Scalar call(StringRef function, llvm::ArrayRef<Scalar> operands) {
    std::string names = llvm::join(
        llvm::map_range(operands, [](const Scalar &operand) { return StringRef(operand.name); }),
        ", ");
    Element type = operands.back().type;
    if (function == "lookup")
      return define(formatv("tensor.extract {0}[{1}] : {2}", table->name, names, table->type()),
                    table->element);
    if (auto [cast, target] = function.split('.'); !target.empty())
      return define(formatv("arith.{0} {1} : {2} to {3}", cast, names, type.name, target),
                    {target});
    if (isAmong(function, "eq ne slt sle sgt sge ult ugt olt ole ogt oge"))
      return define(formatv("arith.cmp{0} {1}, {2} : {3}", type.isFloat() ? "f" : "i", function,
                            names, type.name),
                    {"i1"});
    bool isMath =
        isAmong(function, "absf absi ceil copysign cos erf exp exp2 expm1 floor log log1p "
                          "log2 powf round roundeven rsqrt sin sqrt tanh");
    return define(
        formatv("{0}.{1} {2} : {3}", isMath ? "math" : "arith", function, names, type.name), type);
  }

  Scalar term(Element numberType) {
    rest = rest.ltrim();
    StringRef word = rest.take_front(rest.find_first_of("(),"));
    rest = rest.drop_front(word.size());
    if (!rest.consume_front("("))
      return leaf(word, numberType);
    std::vector<Scalar> operands = {term(numberType)};
    while (rest.consume_front(","))
      operands.push_back(
          term(operands.back().type.name == "i1" ? numberType : operands.back().type));
    rest.consume_front(")");
    return call(word, operands);
  }

  StringRef rest;
  const Operand *table;
  std::vector<std::string> header;
  std::map<std::string, Scalar> variables;
  std::map<std::string, std::string> known;
  std::string lines;
};

} // namespace

std::string regionOf(StringRef formula, llvm::ArrayRef<Element> elements, const Operand *table) {
  return RegionWriter(formula, elements, table).write();
}

} // namespace lockstep::fuzz
