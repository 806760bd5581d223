// Declares subcommands and their flags. Only Flags.cpp includes CLI11, which is slow to compile.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace CLI { // NOLINT(readability-identifier-naming): CLI11's name.
class App;
} // namespace CLI

namespace lockstep {

enum class Presence : uint8_t { Optional, Required };

/// The values that flags are bound to must outlive the parse, as what `onRun` captures does. A
/// name with no dash is a positional argument. `shape` stands for the value in the help.
class Subcommand {
public:
  Subcommand(CLI::App &app, std::function<int()> &chosen) : app(app), chosen(chosen) {}

  Subcommand add(const char *name, const char *help) const;
  /// `action` gives the exit code.
  void onRun(std::function<int()> action) const;

  void onFlag(const char *name, std::function<void()> action, const char *help) const;
  /// May be repeated. Each value is `KEY=VALUE`.
  void pairs(const char *name, const char *shape, const char *help,
             const std::function<void(std::string, std::string)> &take) const;
  void flag(const char *name, bool &value, const char *help) const;
  void flag(const char *name, std::optional<bool> &value, const char *help) const;
  void option(const char *name, std::string &value, const char *shape, const char *help,
              Presence presence = Presence::Optional) const;
  void option(const char *name, std::optional<std::string> &value, const char *shape,
              const char *help) const;
  void option(const char *name, std::optional<int64_t> &value, const char *shape,
              const char *help) const;
  void option(const char *name, std::optional<double> &value, const char *shape,
              const char *help) const;
  /// An integer from `least` to `most`.
  void option(const char *name, int &value, int least, int most, const char *help) const;
  /// A size such as `512M` or `8G`.
  void bytes(const char *name, std::optional<int64_t> &value, const char *help) const;
  /// A flag takes one value each time that it is given, so that a program may follow it.
  void list(const char *name, std::vector<std::string> &values, const char *shape, const char *help,
            Presence presence = Presence::Optional) const;
  /// One value, as a list.
  void single(const char *name, std::vector<std::string> &values, const char *shape,
              const char *help, Presence presence = Presence::Optional) const;

private:
  CLI::App &app;
  std::function<int()> &chosen;
};

/// Parses the flags that `declare` adds, runs the chosen subcommand and gives the exit code.
int parseAndRun(int argc, char **argv, const std::function<void(const Subcommand &)> &declare);

struct FlagInfo {
  std::string name;  ///< The long one, without its leading dashes.
  std::string shape; ///< What stands for the value in the help. Empty for a switch.
  bool repeats = false;
};

/// The flags that `declare` adds to the subcommand that `words` name.
std::vector<FlagInfo> listFlags(const std::vector<std::string> &words,
                                const std::function<void(const Subcommand &)> &declare);

} // namespace lockstep
