// HLS C++ as functions, statements, variables and pragmas: as much as the vendor's rules speak of.
// What is not understood is left to the C++ compiler.
#pragma once

#include "compiler/hardware/vitis/rules/Tokens.h"

#include "llvm/ADT/StringSet.h"

#include <map>

namespace lockstep::hardware::vitis {

struct Statement {
  /// Less the final `;`. Of a loop or a branch only the head, and of a block only the `{`.
  Tokens tokens;
  std::vector<Statement> inner;

  bool isPragma() const { return tokens.front() == "#pragma"; }
  /// Visits itself and all that it holds, in order.
  void walk(llvm::function_ref<void(const Statement &)> visit) const;
};

struct Pragma {
  static std::optional<Pragma> of(const Statement &statement);

  bool has(llvm::StringRef word) const { return options.contains(word.str()); }
  /// Whether `word` stands alone, or is the value of `key`. Both spellings are in use.
  bool chooses(llvm::StringRef key, llvm::StringRef word) const;
  /// Empty if there is none.
  Tokens value(llvm::StringRef key) const;
  llvm::StringRef nameAt(llvm::StringRef key) const;

  Token start;
  std::string name;                      ///< In lower case, like the keys.
  std::map<std::string, Tokens> options; ///< A word that stands alone has no value.
};

struct Type {
  enum class Kind : uint8_t { Plain, Stream, Blocks };

  Kind kind = Kind::Plain;
  std::optional<int64_t> bits; ///< Of an element or a token, in memory.
  /// Of an array or a block. One that is not a plain number is empty.
  llvm::SmallVector<std::optional<int64_t>> extents;
  bool isPointer = false;
};

struct Variable {
  Token name;
  Type type;
  Tokens specifiers;  ///< All before the name.
  Tokens initializer; ///< All after the extents.
};

struct Function {
  const Variable *parameter(llvm::StringRef name) const;
  /// Every pragma of that name, at any depth.
  std::vector<Pragma> pragmas(llvm::StringRef name) const;

  Token name;
  bool returnsVoid = false;
  bool hasCLinkage = false;
  std::vector<Variable> parameters;
  Statement body;
};

class Source {
public:
  llvm::Error read(llvm::StringRef path);

  const Function *function(llvm::StringRef name) const;
  /// The variable that these tokens declare, if they do.
  std::optional<Variable> variableOf(Tokens tokens) const;
  /// The value of a literal, a macro or a constant.
  std::optional<int64_t> numberOf(Tokens tokens) const;

  TokenFile file;
  std::vector<Function> functions;
  std::vector<Variable> globals;

private:
  void readScope(Tokens tokens, bool hasCLinkage);
  void addFunction(Tokens head, Tokens body, bool hasCLinkage);
  void addDefinition(Tokens tokens);
  Type typeOf(Tokens tokens) const;
  void addExtents(Tokens &tokens, Type &type) const;

  llvm::StringMap<Type> aliases;
  llvm::StringMap<int64_t> constants;
  llvm::StringSet<> cFunctions;
};

} // namespace lockstep::hardware::vitis
