#include "compiler/intrinsics/declarations/Copies.h"

#include "semantics/ir/Files.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

using llvm::StringRef;

namespace lockstep {

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

static std::string normalized(StringRef file) {
  llvm::SmallString<128> whole(file);
  std::ignore = fs::make_absolute(whole);
  path::remove_dots(whole, /*remove_dot_dot=*/true);
  return std::string(whole);
}

/// The quoted names after `lockstep.source`, `#include` and `` `include ``.
static std::vector<std::string> namesIn(StringRef text) {
  static const llvm::Regex mention(
      R"((lockstep[.]source"?[[:space:]]*=|[#`][[:blank:]]*include)[[:space:]]*("[^"]*"|[[][^]]*]))");
  std::vector<std::string> names;
  for (llvm::SmallVector<StringRef> parts; mention.match(text, &parts);) {
    llvm::SmallVector<StringRef> pieces;
    parts[2].split(pieces, '"');
    for (size_t quoted = 1; quoted < pieces.size(); quoted += 2)
      names.push_back(pieces[quoted].str());
    text = text.drop_front(parts[0].end() - text.begin());
  }
  return names;
}

static void addWithSources(const std::string &file, std::vector<std::string> &all) {
  if (llvm::is_contained(all, file))
    return;
  all.push_back(file);
  auto contents = llvm::expectedToOptional(readFile(file));
  auto text = contents ? llvm::expectedToOptional(decodeText((*contents)->getBuffer(), file))
                       : std::nullopt;
  for (const std::string &name : namesIn(text.value_or("")))
    if (std::string source = normalized(joinPath(path::parent_path(file), name));
        path::is_relative(name) && fs::is_regular_file(source))
      addWithSources(source, all);
}

llvm::Expected<std::vector<std::string>> copyWithSources(llvm::ArrayRef<std::string> files,
                                                         StringRef folder, StringRef inner) {
  std::vector<std::string> all;
  for (const std::string &file : files)
    addWithSources(normalized(file), all);
  // The copies lie to each other as the files do, so relative names still hold.
  StringRef root = all.empty() ? StringRef() : all.front();
  while (!root.empty() && !llvm::all_of(all, [&](StringRef file) {
    return file.consume_front(root) && file.starts_with("/");
  }))
    root = root.rsplit('/').first;
  auto nameOf = [&](StringRef file) { return (inner + file.substr(root.size())).str(); };

  for (const std::string &file : all)
    if (llvm::Error error = copyFile(file, joinPath(folder, nameOf(file))))
      return error;
  std::vector<std::string> names;
  for (const std::string &file : files) {
    const std::string &name = names.emplace_back(nameOf(normalized(file)));
    // It goes into a manifest, or into a comment of a case.toml.
    if (!llvm::json::isUTF8(name) ||
        llvm::any_of(name, [](unsigned char c) { return std::iscntrl(c); }))
      return makeProblem(ProblemKind::BadInput,
                         "this name is not plain UTF-8, so it cannot be recorded; rename the file",
                         file);
  }
  return names;
}

} // namespace lockstep
