#include "compiler/hardware/vitis/rules/Rules.h"

#include "llvm/ADT/MapVector.h"

using llvm::StringRef;

namespace lockstep::hardware::vitis {
namespace {

/// A block with `#pragma HLS dataflow`.
class Region {
public:
  Region(const Source &source, const Function &function, Violations &found)
      : source(source), function(function), found(found) {}

  void check(const Statement &block) {
    for (const Statement &statement : block.inner) {
      const Token &first = statement.tokens.front();
      if (statement.isPragma() || first == ";" || first == "using" || first == "typedef")
        continue;
      if (std::optional<Variable> variable = source.variableOf(statement.tokens))
        addVariable(*variable);
      else if (!addCall(statement))
        found.add(first, "dataflow_c1",
                  "a dataflow region holds only declarations and calls, and this starts with '" +
                      first.text + "'");
    }
    for (const auto &[name, channel] : channels)
      checkEnds(channel);
    checkArguments();
  }

private:
  /// The calls that write and read something.
  struct Ends {
    std::vector<const Token *> writers, readers;
    /// Calls that take it and are not seen to do either. Each may be a missing end.
    int others = 0;
  };
  struct Channel : Ends {
    Variable variable;
  };

  void addVariable(const Variable &variable) {
    StringRef name = variable.name.text;
    bool isConstant = llvm::is_contained(variable.specifiers, "const") ||
                      llvm::is_contained(variable.specifiers, "constexpr");
    if (isConstant && llvm::none_of(variable.initializer, [](const Token &token) {
          return token.isName() && token != "true" && token != "false";
        }))
      return;
    if (llvm::is_contained(variable.specifiers, "static"))
      found.add(variable.name, "dataflow_c1",
                "'" + name + "' is static, and a dataflow region's variables may not be");
    // A stream's constructor takes its name, which computes nothing.
    else if (variable.type.kind == Type::Kind::Plain && !variable.initializer.empty())
      found.add(variable.name, "dataflow_c1",
                "'" + name + "' gets a value in a dataflow region; compute it in a task");
    channels[name].variable = variable;
  }

  bool addCall(const Statement &statement) {
    Tokens rest = statement.tokens.drop_front();
    if (!rest.empty() && rest.front() == "<")
      rest = rest.drop_front(bracketLength(rest));
    const Token &name = statement.tokens.front();
    if (!statement.inner.empty() || rest.empty() || rest.front() != "(" ||
        bracketLength(rest) != rest.size() || name == "return")
      return false;
    const Function *callee = source.function(name.text);
    llvm::SmallVector<Tokens> arguments = bracketItems(rest);
    if (!callee || !callee->returnsVoid) {
      found.add(name, "dataflow_c1",
                "a task is a void function that the file defines, and '" + name.text + "' is not");
      return true;
    }
    for (auto [argument, parameter] : llvm::zip(arguments, callee->parameters)) {
      if (argument.size() > 1 && !source.numberOf(argument))
        found.add(argument.front(), "dataflow_c1",
                  "a task takes variables and constants, and '" + name.text +
                      "' gets an expression for '" + parameter.name.text + "'");
      StringRef passed = argument.front().text;
      if (!channels.contains(passed) && !function.parameter(passed))
        continue;
      Ends &ends = channels.contains(passed) ? channels[passed] : ports[passed];
      Use use = Use::of(source, *callee, parameter.name.text);
      ends.others += use.reads || use.writes ? 0 : 1;
      if (use.writes)
        ends.writers.push_back(&name);
      // A task may read back what it has itself put into an array.
      if (use.reads && (!use.writes || parameter.type.kind != Type::Kind::Plain))
        ends.readers.push_back(&name);
    }
    return true;
  }

  /// Gives whether no end has two tasks.
  bool checkSingle(const Ends &ends, const llvm::Twine &subject) {
    for (auto [calls, role] : {std::pair(&ends.writers, "writer"), {&ends.readers, "reader"}})
      if (calls->size() > 1)
        found.add(*(*calls)[1], "dataflow_c2",
                  subject + " may have one " + role + ", and has '" + (*calls)[0]->text +
                      "' and '" + (*calls)[1]->text + "'");
    return ends.writers.size() <= 1 && ends.readers.size() <= 1;
  }

  void checkEnds(const Channel &channel) {
    const Token &name = channel.variable.name;
    if (!checkSingle(channel, "channel '" + name.text + "'"))
      return;
    if (auto missing = 2 - std::ssize(channel.writers) - std::ssize(channel.readers)) {
      if (missing > channel.others)
        found.add(name, "dataflow_c2",
                  "channel '" + name.text + "' has no " +
                      (channel.writers.empty() ? "writer" : "reader"));
      return;
    }
    const Token *writer = channel.writers.front();
    const Token *reader = channel.readers.front();
    if (writer == reader)
      found.add(*writer, "dataflow_c2",
                "'" + writer->text + "' is at both ends of channel '" + name.text + "'");
    else if (reader < writer && channel.variable.type.kind != Type::Kind::Stream)
      found.add(*reader, "dataflow_c3",
                "'" + reader->text + "' reads '" + name.text + "' before '" + writer->text +
                    "' writes it, and only a stream may lead back");
  }

  /// The arguments of one bundle share an AXI master, which has one read and one write channel.
  void checkArguments() {
    llvm::MapVector<StringRef, Ends> bundles;
    for (const auto &[name, ends] : ports) {
      const Type &type = function.parameter(name)->type;
      bool isScalar = type.kind == Type::Kind::Plain && !type.isPointer && type.extents.empty();
      std::optional<Pragma> master = interfaceOf(function, name, "m_axi");
      if (isScalar || !checkSingle(ends, "argument '" + name + "'") || !master)
        continue;
      Ends &bundle = bundles[master->has("bundle") ? master->nameAt("bundle") : "gmem"];
      for (auto side : {&Ends::writers, &Ends::readers})
        for (const Token *call : ends.*side)
          if (!llvm::is_contained(bundle.*side, call))
            (bundle.*side).push_back(call);
    }
    for (const auto &[name, ends] : bundles)
      checkSingle(ends, "bundle '" + name + "'");
  }

  const Source &source;
  const Function &function;
  Violations &found;
  llvm::MapVector<StringRef, Channel> channels;
  llvm::MapVector<StringRef, Ends> ports;
};

} // namespace

void checkDataflow(const Source &source, Violations &found) {
  auto isDataflow = [](const Statement &statement) {
    std::optional<Pragma> pragma = Pragma::of(statement);
    return pragma && pragma->name == "dataflow";
  };
  for (const Function &function : source.functions) {
    bool hasRegion = false;
    function.body.walk([&](const Statement &block) {
      if (llvm::none_of(block.inner, isDataflow))
        return;
      hasRegion = true;
      Region(source, function, found).check(block);
    });
    if (hasRegion || !function.hasCLinkage)
      continue;
    // The tasks would run one after the other, and the first would fill its FIFO and wait for ever.
    for (const Statement &statement : function.body.inner)
      if (auto variable = source.variableOf(statement.tokens);
          variable && variable->type.kind != Type::Kind::Plain)
        found.add(variable->name, "dataflow_c1",
                  "channel '" + variable->name.text + "' is outside any dataflow region");
  }
}

} // namespace lockstep::hardware::vitis
