#include "sim/hardware/BuildCache.h"

#include "semantics/ir/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/xxhash.h"

namespace lockstep {

namespace fs = llvm::sys::fs;
using llvm::StringRef;

static constexpr uint64_t mostCachedBytes = uint64_t{2} << 30;
static constexpr size_t checksumLength = 16;

/// Empty if there is none.
static std::string cacheFolder() {
  std::string chosen = llvm::sys::Process::GetEnv("LOCKSTEP_CACHE").value_or("");
  if (!chosen.empty())
    return chosen == "off" ? "" : joinPath(chosen, "simulators");
  llvm::SmallString<128> usual;
  return llvm::sys::path::cache_directory(usual) ? joinPath(usual, "lockstep/simulators") : "";
}

static void addText(llvm::BLAKE3 &hash, StringRef text) {
  hash.update(std::to_string(text.size()) + ":");
  hash.update(text);
}

static llvm::Error addFolder(llvm::BLAKE3 &hash, StringRef folder) {
  for (const std::string &path : listFolder(folder)) {
    if (StringRef(path).ends_with(".hex"))
      continue;
    addText(hash, llvm::sys::path::filename(path));
    if (fs::is_directory(path)) {
      if (llvm::Error error = addFolder(hash, path))
        return error;
      continue;
    }
    auto file = readFile(path);
    if (!file)
      return file.takeError();
    addText(hash, (*file)->getBuffer());
  }
  addText(hash, "/");
  return llvm::Error::success();
}

static llvm::Expected<std::string> keyOf(const BuildRecipe &recipe) {
  llvm::BLAKE3 hash;
  for (const std::string &tool : recipe.tools) {
    addText(hash, tool);
    if (fs::file_status status; !fs::status(tool, status))
      addText(hash, std::to_string(status.getSize()) + " " +
                        std::to_string(llvm::sys::toTimeT(status.getLastModificationTime())));
  }
  for (const std::string &argument : recipe.arguments)
    addText(hash, argument);
  for (const std::string &folder : recipe.folders)
    if (llvm::Error error = addFolder(hash, folder))
      return error;
  return llvm::toHex(hash.final(), /*LowerCase=*/true);
}

/// An entry starts with this, so that a damaged one is built again and never run.
static std::string checksumOf(StringRef program) {
  return llvm::utohexstr(llvm::xxh3_64bits(program), /*LowerCase=*/true, checksumLength);
}

static bool fetch(StringRef entry, StringRef program) {
  auto file = llvm::expectedToOptional(readFile(entry));
  if (!file)
    return false;
  StringRef contents = (*file)->getBuffer().substr(checksumLength);
  return (*file)->getBuffer().starts_with(checksumOf(contents)) &&
         !llvm::errorToBool(writeFile(program, contents)) &&
         !fs::setPermissions(program, fs::owner_all);
}

static void store(StringRef program, StringRef entry) {
  auto file = llvm::expectedToOptional(readFile(program));
  if (!file)
    return;
  llvm::consumeError(writeFile(entry, [&](llvm::raw_ostream &os) {
    os << checksumOf((*file)->getBuffer()) << (*file)->getBuffer();
  }));
  llvm::CachePruningPolicy policy;
  policy.MaxSizeBytes = mostCachedBytes;
  llvm::pruneCache(llvm::sys::path::parent_path(entry), policy);
}

llvm::Error buildOnce(const BuildRecipe &recipe, StringRef program,
                      llvm::function_ref<llvm::Error()> build) {
  std::string folder = cacheFolder();
  std::optional<std::string> key =
      folder.empty() ? std::nullopt : llvm::expectedToOptional(keyOf(recipe));
  if (!key)
    return build();
  // Pruning removes only files whose names start like this.
  std::string entry = joinPath(folder, "llvmcache-" + *key);
  if (fetch(entry, program))
    return llvm::Error::success();
  if (llvm::Error error = build())
    return error;
  store(program, entry);
  return llvm::Error::success();
}

} // namespace lockstep
