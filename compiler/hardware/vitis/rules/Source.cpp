#include "compiler/hardware/vitis/rules/Source.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using llvm::StringRef;

namespace lockstep::hardware::vitis {

/// Deeper nests are passed over, so that no file can exhaust the stack.
static constexpr int deepest = 256;

static bool startsWithAny(Tokens tokens, std::initializer_list<StringRef> words) {
  return !tokens.empty() && llvm::is_contained(words, tokens.front().text);
}

/// The position of the first of `words` outside all brackets, or else the end.
static size_t findOutside(Tokens tokens, std::initializer_list<StringRef> words) {
  size_t position = 0;
  while (position < tokens.size() && !startsWithAny(tokens.drop_front(position), words))
    position += tokens[position] == "<" ? 1 : bracketLength(tokens.drop_front(position));
  return position;
}

/// Takes a statement off the front of `rest`, which is not empty.
static Statement takeStatement(Tokens &rest, int depth = 0) {
  while (rest.size() > 2 && rest[0].isName() && rest[1] == ":")
    rest = rest.drop_front(2);
  Statement statement{rest.take_front()};
  if (rest.front() == "{") {
    size_t length = bracketLength(rest);
    Tokens contents = rest.take_front(length).drop_front().take_front(length - 2);
    rest = rest.drop_front(length);
    while (!contents.empty() && depth < deepest)
      statement.inner.push_back(takeStatement(contents, depth + 1));
  } else if (startsWithAny(rest, {"for", "while", "if", "switch", "else", "do"})) {
    bool hasHead = !startsWithAny(rest, {"else", "do"});
    statement.tokens = rest.take_front(1 + (hasHead ? bracketLength(rest.drop_front()) : 0));
    rest = rest.drop_front(statement.tokens.size());
    if (!rest.empty() && depth < deepest)
      statement.inner.push_back(takeStatement(rest, depth + 1));
  } else {
    size_t length = findOutside(rest, {";"});
    statement.tokens = rest.take_front(std::max<size_t>(length, 1));
    rest = rest.drop_front(std::min(length + 1, rest.size()));
  }
  return statement;
}

void Statement::walk(llvm::function_ref<void(const Statement &)> visit) const {
  visit(*this);
  for (const Statement &statement : inner)
    statement.walk(visit);
}

std::optional<Pragma> Pragma::of(const Statement &statement) {
  if (!statement.isPragma() || statement.tokens.size() < 2)
    return std::nullopt;
  Pragma pragma{statement.tokens[0], statement.tokens[1].text.lower()};
  for (Tokens rest = statement.tokens.drop_front(2); !rest.empty();) {
    Tokens &value = pragma.options[rest.front().text.lower()];
    rest = rest.drop_front();
    if (rest.size() < 2 || rest.front() != "=")
      continue;
    // A value ends at the next blank.
    size_t length = 1;
    while (length + 1 < rest.size() && rest[length].text.end() == rest[length + 1].text.begin())
      ++length;
    value = rest.slice(1, length);
    rest = rest.drop_front(1 + length);
  }
  return pragma;
}

Tokens Pragma::value(StringRef key) const { return has(key) ? options.at(key.str()) : Tokens(); }

StringRef Pragma::nameAt(StringRef key) const {
  return value(key).empty() ? "" : value(key).front().text;
}

bool Pragma::chooses(StringRef key, StringRef word) const {
  return has(word) || nameAt(key).equals_insensitive(word);
}

const Variable *Function::parameter(StringRef name) const {
  auto found = llvm::find_if(parameters, [&](const Variable &each) { return each.name == name; });
  return found == parameters.end() ? nullptr : &*found;
}

std::vector<Pragma> Function::pragmas(StringRef name) const {
  std::vector<Pragma> found;
  body.walk([&](const Statement &statement) {
    if (auto pragma = Pragma::of(statement); pragma && pragma->name == name)
      found.push_back(std::move(*pragma));
  });
  return found;
}

std::optional<int64_t> Source::numberOf(Tokens tokens) const {
  int64_t sign = tokens.size() == 2 && tokens.front() == "-" ? -1 : 1;
  if (tokens.size() != (sign < 0 ? 2 : 1))
    return std::nullopt;
  StringRef text = tokens.back().text;
  if (auto macro = file.macros.find(text); macro != file.macros.end())
    text = macro->second.text;
  if (auto constant = constants.find(text); constant != constants.end())
    return sign * constant->second;
  // Nothing that a rule limits comes near 2^31, and products of such numbers cannot overflow.
  int64_t number = 0;
  if (text.rtrim("uUlL").getAsInteger(0, number))
    return std::nullopt;
  return sign * std::min<int64_t>(number, INT32_MAX);
}

void Source::addExtents(Tokens &tokens, Type &type) const {
  auto *outermost = type.extents.begin();
  for (; startsWithAny(tokens, {"["}); tokens = tokens.drop_front(bracketLength(tokens))) {
    llvm::SmallVector<Tokens> extent = bracketItems(tokens);
    outermost =
        type.extents.insert(outermost, extent.empty() ? std::nullopt : numberOf(extent[0])) + 1;
  }
}

static std::optional<int64_t> builtInBits(StringRef name) {
  name.consume_front("u");
  return llvm::StringSwitch<std::optional<int64_t>>(name)
      .Cases({"bool", "char", "int8_t"}, 8)
      .Cases({"short", "half", "int16_t"}, 16)
      .Cases({"int", "float", "int32_t"}, 32)
      .Cases({"long", "double", "int64_t"}, 64)
      .Default(std::nullopt);
}

Type Source::typeOf(Tokens tokens) const {
  Type type;
  while (!tokens.empty() && tokens.front() != "[") {
    StringRef name = tokens.front().text;
    tokens = tokens.drop_front();
    type.isPointer |= name == "*";
    if (auto alias = aliases.find(name); alias != aliases.end())
      type = alias->second;
    else if (!type.bits)
      type.bits = builtInBits(name);
    if (!startsWithAny(tokens, {"<"}))
      continue;
    llvm::SmallVector<Tokens> arguments = bracketItems(tokens);
    tokens = tokens.drop_front(bracketLength(tokens));
    if (arguments.empty() || arguments[0].size() > deepest)
      continue;
    std::optional<int64_t> last = numberOf(arguments.back());
    if (name == "ap_int" || name == "ap_uint") {
      if (last && *last > 0)
        type.bits = std::max<int64_t>(8, llvm::PowerOf2Ceil(*last));
    } else if (name == "vector") {
      if (std::optional<int64_t> lane = typeOf(arguments[0]).bits; lane && last)
        type.bits = std::min<int64_t>(*lane * *last, INT32_MAX);
    } else if (name.starts_with("stream") || name.ends_with("_lock")) {
      type = typeOf(arguments[0]);
      if (name.starts_with("stream"))
        type.kind = name == "stream" ? Type::Kind::Stream : Type::Kind::Blocks;
    }
  }
  addExtents(tokens, type);
  return type;
}

std::optional<Variable> Source::variableOf(Tokens tokens) const {
  if (startsWithAny(tokens, {"return", "using", "typedef", "goto", "delete", "else", "do"}))
    return std::nullopt;
  size_t end = 0;
  while (end < tokens.size() &&
         (tokens[end].isName() || startsWithAny(tokens.drop_front(end), {"::", "*", "&", "<"})))
    end += bracketLength(tokens.drop_front(end));
  Tokens rest = tokens.drop_front(end);
  Variable variable;
  if (end > 0 && rest.size() > 4 && rest[0] == "(" &&
      startsWithAny(rest.drop_front(), {"&", "*"}) && rest[3] == ")") {
    variable = {.name = rest[2], .specifiers = tokens.take_front(end)};
    rest = rest.drop_front(4);
  } else if (end >= 2 && tokens[end - 2] != "::" && tokens.front().isName()) {
    variable = {.name = tokens[end - 1], .specifiers = tokens.take_front(end - 1)};
  } else {
    return std::nullopt;
  }
  if (!variable.name.isName())
    return std::nullopt;
  variable.type = typeOf(variable.specifiers);
  addExtents(rest, variable.type);
  variable.initializer = rest;
  return variable;
}

void Source::addDefinition(Tokens tokens) {
  if (tokens.size() > 3 && tokens[0] == "using" && tokens[2] == "=") {
    aliases[tokens[1].text] = typeOf(tokens.drop_front(3));
    return;
  }
  bool isTypedef = startsWithAny(tokens, {"typedef"});
  std::optional<Variable> variable = variableOf(tokens.drop_front(isTypedef ? 1 : 0));
  if (!variable)
    return;
  if (isTypedef)
    aliases[variable->name.text] = variable->type;
  else if (startsWithAny(variable->initializer, {"="}) &&
           (llvm::is_contained(variable->specifiers, "const") ||
            llvm::is_contained(variable->specifiers, "constexpr")))
    if (std::optional<int64_t> value = numberOf(variable->initializer.drop_front()))
      constants[variable->name.text] = *value;
  if (!isTypedef)
    globals.push_back(*variable);
}

void Source::addFunction(Tokens head, Tokens body, bool hasCLinkage) {
  size_t open = findOutside(head, {"("});
  Function function{head[open - 1], open > 1 && head[open - 2] == "void"};
  if (hasCLinkage || llvm::is_contained(head, "\"C\""))
    cFunctions.insert(function.name.text);
  if (body.empty())
    return;
  function.hasCLinkage = cFunctions.contains(function.name.text);
  for (Tokens parameter : bracketItems(head.drop_front(open)))
    function.parameters.push_back(variableOf(parameter).value_or(Variable{parameter.back()}));
  function.body = takeStatement(body);
  function.body.walk([&](const Statement &statement) {
    if (startsWithAny(statement.tokens, {"using", "typedef"}))
      addDefinition(statement.tokens);
  });
  functions.push_back(std::move(function));
}

void Source::readScope(Tokens tokens, bool hasCLinkage) {
  while (!tokens.empty()) {
    Tokens head = tokens.take_front(findOutside(tokens, {";", "{", "}"}));
    tokens = tokens.drop_front(head.size());
    bool opens = startsWithAny(tokens, {"{"});
    // A namespace changes nothing here, so its contents are read as if they stood outside.
    size_t length = opens && !llvm::is_contained(head, "namespace") ? bracketLength(tokens) : 1;
    Tokens body = opens ? tokens.take_front(length) : Tokens();
    tokens = tokens.drop_front(std::min(length, tokens.size()));
    size_t open = findOutside(head, {"("});
    if (head.size() == 2 && head[1] == "\"C\"" && opens && !hasCLinkage)
      readScope(body.drop_front(), /*hasCLinkage=*/true);
    else if (open > 0 && open < findOutside(head, {"="}) && head[open - 1].isName())
      addFunction(head, body, hasCLinkage);
    else
      addDefinition(head);
  }
}

llvm::Error Source::read(StringRef path) {
  if (llvm::Error error = file.read(path))
    return error;
  readScope(file.tokens, /*hasCLinkage=*/false);
  return llvm::Error::success();
}

const Function *Source::function(StringRef name) const {
  auto found = llvm::find_if(functions, [&](const Function &each) { return each.name == name; });
  return found == functions.end() ? nullptr : &*found;
}

} // namespace lockstep::hardware::vitis
