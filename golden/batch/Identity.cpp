#include "golden/batch/Batch.h"

#include "semantics/ir/Files.h"

#include "llvm/Support/xxhash.h"

namespace lockstep {

namespace fs = llvm::sys::fs;
using llvm::StringRef;

std::string identityOfPath(StringRef path) {
  if (fs::is_regular_file(path)) {
    auto file = llvm::expectedToOptional(mapFile(path));
    return file ? llvm::utohexstr(llvm::xxh3_64bits((*file)->getBuffer())) : "";
  }
  std::string all;
  for (const std::string &entry : listFolder(path))
    if (fs::is_regular_file(entry) || !fs::is_symlink_file(entry))
      all += llvm::sys::path::filename(entry).str() + '(' + identityOfPath(entry) + ')';
  return all;
}

template <typename T>
static void describe(llvm::raw_ostream &os, const std::optional<T> &value) {
  if (value)
    os << *value;
}

static void describe(llvm::raw_ostream &os, const std::vector<std::string> &values) {
  llvm::interleave(values, os, StringRef("\1"));
}

std::string identityOf(const Options &options) {
  std::string text = LOCKSTEP_VERSION;
  llvm::raw_string_ostream os(text);
  CaseOptions::forEach([&](StringRef key, auto member) {
    describe(os << '\n' << key << '=', options.*member);
  });
  os << '\n' << options.threads << ' ' << options.reproducerFolder;
  describe(os << '\n', options.extensions.flags);
  std::vector<std::string> files{options.optTool, options.schedule, options.board.value_or("")};
  for (const auto *list : {&options.passPlugins, &options.dialectPlugins, &options.intrinsics,
                           &options.extensions.links, &options.inputFiles})
    llvm::append_range(files, *list);
  for (const std::string &file : files)
    os << '\n' << (fs::is_regular_file(file) ? identityOfPath(file) : file);
  return text;
}

} // namespace lockstep
