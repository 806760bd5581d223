#include "tools/Flags.h"

#include "golden/report/Report.h"

#include "llvm/Config/llvm-config.h"

#include <CLI/CLI.hpp>

namespace lockstep {

Subcommand Subcommand::add(const char *name, const char *help) const {
  app.require_subcommand(0, 1);
  return {*app.add_subcommand(name, help), chosen};
}

void Subcommand::onRun(std::function<int()> action) const {
  app.callback([&chosen = chosen, action = std::move(action)] { chosen = action; });
}

void Subcommand::flag(const char *name, bool &value, const char *help) const {
  app.add_flag_callback(name, [&value] { value = true; }, help);
}

void Subcommand::flag(const char *name, std::optional<bool> &value, const char *help) const {
  app.add_flag_callback(name, [&value] { value = true; }, help);
}

/// `read` takes the text, and gives what it should have been if it cannot.
static CLI::Option *addValue(CLI::App &app, const char *name, const char *shape, const char *help,
                             const std::function<std::string(llvm::StringRef)> &read) {
  auto take = [=](const std::string &text) {
    if (std::string needed = read(text); !needed.empty())
      throw CLI::ValidationError(std::string("'") + name + "' needs " + needed + ", found '" +
                                 text + "'");
  };
  return app.add_option_function<std::string>(name, take, help)->type_name(shape);
}

void Subcommand::option(const char *name, std::string &value, const char *shape, const char *help,
                        Presence presence) const {
  addValue(app, name, shape, help, [&value](llvm::StringRef text) {
    value = text;
    return text.empty() ? "a name" : "";
  })->required(presence == Presence::Required);
}

void Subcommand::option(const char *name, std::optional<std::string> &value, const char *shape,
                        const char *help) const {
  addValue(app, name, shape, help, [&value](llvm::StringRef text) {
    value = text;
    return "";
  });
}

void Subcommand::option(const char *name, std::optional<int64_t> &value, const char *shape,
                        const char *help) const {
  addValue(app, name, shape, help, [&value](llvm::StringRef text) {
    return text.getAsInteger(10, value.emplace()) ? "an integer" : "";
  });
}

void Subcommand::option(const char *name, std::optional<double> &value, const char *shape,
                        const char *help) const {
  addValue(app, name, shape, help, [&value](llvm::StringRef text) {
    return text.getAsDouble(value.emplace()) ? "a number" : "";
  });
}

void Subcommand::option(const char *name, int &value, int least, int most, const char *help) const {
  addValue(app, name, "N", help, [&value, least, most](llvm::StringRef text) -> std::string {
    if (text.getAsInteger(10, value) || value < least || value > most)
      return llvm::formatv("an integer from {0} to {1}", least, most);
    return {};
  });
}

void Subcommand::bytes(const char *name, std::optional<int64_t> &value, const char *help) const {
  addValue(app, name, "BYTES", help, [&value](llvm::StringRef text) {
    size_t unit = text.empty() ? llvm::StringRef::npos
                               : llvm::StringRef("KMGT").find_insensitive(text.back());
    bool hasUnit = unit != llvm::StringRef::npos;
    int64_t count = 0;
    bool bad =
        text.drop_back(hasUnit ? 1 : 0).getAsInteger(10, count) || count < 1 ||
        llvm::MulOverflow(count, int64_t(1) << (hasUnit ? 10 * (unit + 1) : 0), value.emplace());
    return bad ? "a size such as 4096, 512M or 8G" : "";
  });
}

void Subcommand::list(const char *name, std::vector<std::string> &values, const char *shape,
                      const char *help, Presence presence) const {
  CLI::Option *option = app.add_option(name, values, help)->type_name(shape);
  option->required(presence == Presence::Required)->allow_extra_args(option->get_positional());
}

void Subcommand::onFlag(const char *name, std::function<void()> action, const char *help) const {
  app.add_flag_callback(name, std::move(action), help);
}

void Subcommand::pairs(const char *name, const char *shape, const char *help,
                       const std::function<void(std::string, std::string)> &take) const {
  auto takeAll = [=](const std::vector<std::string> &texts) {
    for (const std::string &text : texts) {
      auto [key, value] = llvm::StringRef(text).split('=');
      if (key.empty() || value.empty())
        throw CLI::ValidationError(std::string("'") + name + "' needs " + shape + ", found '" +
                                   text + "'");
      take(key.str(), value.str());
    }
  };
  app.add_option_function<std::vector<std::string>>(name, takeAll, help)
      ->type_name(shape)
      ->allow_extra_args(false);
}

void Subcommand::single(const char *name, std::vector<std::string> &values, const char *shape,
                        const char *help, Presence presence) const {
  addValue(app, name, shape, help, [&values](llvm::StringRef text) {
    values = {text.str()};
    return "";
  })->required(presence == Presence::Required);
}

/// The innermost subcommand that the arguments named, and the words that lead to it.
static const CLI::App &innermost(const CLI::App &app, std::string &words) {
  words += (words.empty() ? "" : " ") + app.get_name();
  return app.get_subcommands().empty() ? app : innermost(*app.get_subcommands().front(), words);
}

/// A flag that does not exist explains whatever else went wrong, so it is named first.
static std::string explain(const CLI::App &app, const CLI::ParseError &error) {
  std::vector<std::string> strays = app.remaining(/*recurse=*/true);
  llvm::erase(strays, "--");
  for (const std::string &stray : strays)
    if (stray.starts_with("-"))
      return "there is no flag '" + stray + "' here";
  if (strays.empty())
    return error.what();
  std::string words;
  bool hasCommands = !innermost(app, words).get_subcommands({}).empty();
  return (hasCommands ? "there is no command '" : "one argument too many: '") + strays[0] + "'";
}

/// Reversed, as CLI11 takes them. As for make, `-j` needs no number.
static std::vector<std::string> argumentsOf(int argc, char **argv) {
  std::vector<std::string> words(argv + 1, argv + argc);
  for (auto word = words.begin(); word != words.end() && *word != "--"; ++word)
    if ((*word == "-j" || *word == "--jobs") &&
        (word + 1 == words.end() || !llvm::all_of(word[1], llvm::isDigit)))
      word = words.insert(word + 1, "0");
  return {words.rbegin(), words.rend()};
}

int parseAndRun(int argc, char **argv, const std::function<void(const Subcommand &)> &declare) {
  CLI::App app("Compiles tensor programs, and checks every step against an interpreter.",
               "lockstep");
  app.set_version_flag("--version", "lockstep " LOCKSTEP_VERSION " (MLIR " LLVM_VERSION_STRING ")");
  std::function<int()> chosen;
  declare({app, chosen});
  std::string words;
  try {
    app.parse(argumentsOf(argc, argv));
  } catch (const CLI::Success &success) {
    return app.exit(success);
  } catch (const CLI::ParseError &error) {
    innermost(app, words);
    llvm::errs() << "lockstep: error: " << explain(app, error) << "; see '" << words
                 << " --help'\n";
    return static_cast<int>(ExitCode::BadInput);
  }
  if (chosen)
    return chosen();
  llvm::errs() << app.help();
  return static_cast<int>(ExitCode::BadInput);
}

std::vector<FlagInfo> listFlags(const std::vector<std::string> &words,
                                const std::function<void(const Subcommand &)> &declare) {
  CLI::App root;
  std::function<int()> chosen;
  declare({root, chosen});
  const CLI::App *app = &root;
  for (const std::string &word : words)
    app = app->get_subcommand(word);
  std::vector<FlagInfo> flags;
  for (const CLI::Option *option : app->get_options())
    if (!option->get_lnames().empty() && option != app->get_help_ptr())
      flags.push_back({option->get_lnames().front(),
                       option->get_items_expected_max() == 0 ? "" : option->get_type_name(),
                       option->get_expected_max() > 1});
  return flags;
}

} // namespace lockstep
