#include "compiler/hardware/vitis/rules/Rules.h"

#include <set>

using llvm::StringRef;

namespace lockstep::hardware::vitis {
namespace {

class UseFinder {
public:
  explicit UseFinder(const Source &source) : source(source) {}

  void follow(const Function &function, StringRef name) {
    if (!visited.insert({&function, name}).second)
      return;
    function.body.walk([&](const Statement &statement) {
      if (statement.isPragma())
        return;
      for (auto [position, token] : llvm::enumerate(statement.tokens))
        if (token == name && (position == 0 || statement.tokens[position - 1] != "."))
          note(statement.tokens.take_front(position), statement.tokens.drop_front(position + 1));
    });
  }

  Use use;

private:
  /// Judges one mention of the name by the tokens on either side.
  void note(Tokens before, Tokens after) {
    bool isSubscripted = !after.empty() && after.front() == "[";
    while (!after.empty() && after.front() == "[")
      after = after.drop_front(bracketLength(after));
    auto next = [&](size_t position) {
      return position < after.size() ? after[position].text : "";
    };

    if (next(0) == "." && next(2) == "(") {
      use.writes |= next(1).starts_with("write");
      use.reads |= next(1).starts_with("read");
    } else if (!isSubscripted && next(0) == next(1) && (next(0) == "<" || next(0) == ">")) {
      (next(0) == "<" ? use.writes : use.reads) = true;
    } else if ((next(0) == "=" && next(1) != "=") || llvm::is_contained(before, "write_lock")) {
      use.writes = true;
    } else if (next(1) == "=" && StringRef("+-*/|&^").contains(next(0))) {
      use.reads = use.writes = true;
    } else if (llvm::is_contained(before, "read_lock") || !followCall(before)) {
      use.reads = true;
    }
  }

  /// Whether the mention is handed to a function of the source that can change it.
  bool followCall(Tokens before) {
    size_t position = 0;
    int depth = 0;
    for (; !before.empty() && (depth > 0 || before.back() != "("); before = before.drop_back()) {
      depth += (before.back() == ")" ? 1 : 0) - (before.back() == "(" ? 1 : 0);
      position += depth == 0 && before.back() == "," ? 1 : 0;
    }
    before = before.drop_back(before.empty() ? 0 : 1);
    // Template arguments stand between the name and the parenthesis.
    for (depth = 0; !before.empty() && (depth > 0 || before.back() == ">");
         before = before.drop_back())
      depth += (before.back() == ">" ? 1 : 0) - (before.back() == "<" ? 1 : 0);
    const Function *callee = before.empty() ? nullptr : source.function(before.back().text);
    if (!callee || position >= callee->parameters.size())
      return false;
    const Variable &parameter = callee->parameters[position];
    if (!parameter.type.isPointer && parameter.type.extents.empty() &&
        !llvm::is_contained(parameter.specifiers, "&"))
      return false;
    follow(*callee, parameter.name.text);
    return true;
  }

  const Source &source;
  std::set<std::pair<const Function *, StringRef>> visited;
};

} // namespace

Use Use::of(const Source &source, const Function &function, StringRef parameter) {
  UseFinder finder(source);
  finder.follow(function, parameter);
  return finder.use;
}

} // namespace lockstep::hardware::vitis
