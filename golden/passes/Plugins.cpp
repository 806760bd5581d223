#include "golden/passes/Plugins.h"

#include "compiler/Registration.h"
#include "golden/passes/Worker.h"

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"
#include "llvm/Config/llvm-config.h"

#include <set>

namespace lockstep {

using Loader = llvm::Error (*)(const std::string &file);

static mlir::DialectRegistry &pluginDialects() {
  // Never destroyed: it holds the plugins' code, and they may be unloaded first.
  static auto *registry = new mlir::DialectRegistry();
  return *registry;
}

static llvm::Error loadPasses(const std::string &file) {
  auto plugin = mlir::PassPlugin::load(file);
  if (plugin)
    plugin->registerPassRegistryCallbacks();
  return plugin.takeError();
}

static llvm::Error loadDialects(const std::string &file) {
  auto plugin = mlir::DialectPlugin::load(file);
  if (plugin)
    plugin->registerDialectRegistryCallbacks(pluginDialects());
  return plugin.takeError();
}

/// Tries it in a child first: a library that was built for another LLVM often dies as it loads.
static llvm::Error loadOnce(llvm::StringRef name, Loader load, const Allowance &allowance) {
  if (std::error_code code = llvm::sys::fs::access(name, llvm::sys::fs::AccessMode::Exist))
    return makeProblem(ProblemKind::BadInput, "cannot read this plugin: " + code.message(), name);
  std::string file = absolutePath(name);
  static std::set<std::pair<std::string, Loader>> loaded;
  if (loaded.contains({file, load}))
    return llvm::Error::success();

  auto trial =
      Worker::start([&](Worker::Send send) { send(llvm::toString(load(file))); }, allowance.bytes);
  if (!trial)
    return trial.takeError();
  std::optional<std::string> complaint = (*trial)->receive(allowance.deadline());
  if (!complaint)
    complaint = "it " + (*trial)->ending().asProblem(allowance).message;
  else if (complaint->empty())
    complaint = llvm::toString(load(file));
  if (!complaint->empty())
    return makeProblem(ProblemKind::BadInput,
                       llvm::formatv("cannot load this plugin: {0}; it must be built against the "
                                     "shared libraries of MLIR {1}, or else use --opt-tool",
                                     llvm::StringRef(*complaint).rtrim(".\n"), LLVM_VERSION_MAJOR),
                       name);
  loaded.emplace(file, load);
  return llvm::Error::success();
}

llvm::Error loadPlugins(const Options &options) {
  if (!options.optTool.empty())
    return llvm::Error::success();
  // A plugin whose pass takes a name that is in use has to fail in the trial.
  registerPasses();
  for (auto [files, load] : {std::pair(&options.dialectPlugins, &loadDialects),
                             std::pair(&options.passPlugins, &loadPasses)})
    for (const std::string &file : *files)
      if (llvm::Error error = loadOnce(file, load, Allowance::of(options)))
        return error;
  return llvm::Error::success();
}

void addPluginDialects(mlir::DialectRegistry &registry) { pluginDialects().appendTo(registry); }

std::string absolutePath(llvm::StringRef path) {
  llvm::SmallString<128> absolute(path);
  std::ignore = llvm::sys::fs::make_absolute(absolute);
  llvm::sys::path::remove_dots(absolute);
  return std::string(absolute);
}

} // namespace lockstep
