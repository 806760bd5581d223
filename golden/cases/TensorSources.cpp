#include "golden/cases/TensorSources.h"

#include "semantics/ir/Files.h"
#include "semantics/ir/TensorFile.h"

using llvm::StringRef;

namespace lockstep {

static llvm::Error place(NumberedFiles &files, size_t position, const std::string &source) {
  auto [other, isNew] = files.emplace(position, source);
  if (isNew)
    return llvm::Error::success();
  return makeProblem(ProblemKind::BadInput,
                     "gives the same tensor as '" + other->second + "'; remove one of them",
                     source);
}

/// The N of `PREFIXN`.
static std::optional<size_t> numberAfter(StringRef name, const llvm::Twine &prefix) {
  size_t number = 0;
  if (!name.consume_front(prefix.str()) || name.getAsInteger(10, number))
    return std::nullopt;
  return number;
}

llvm::Expected<NumberedFiles> findNumberedFiles(StringRef folder, StringRef prefix) {
  static constexpr std::array<StringRef, 4> extensions = {".npy", ".bin", ".npz", ".safetensors"};
  NumberedFiles files;
  for (const std::string &path : listFolder(folder)) {
    std::optional<size_t> position = numberAfter(llvm::sys::path::stem(path), prefix + "_");
    if (position && llvm::is_contained(extensions, llvm::sys::path::extension(path).lower()))
      if (llvm::Error error = place(files, *position, path))
        return error;
  }
  return files;
}

std::vector<std::string> findArchives(StringRef folder, StringRef prefix) {
  std::vector<std::string> archives;
  for (const char *ending : {"s.npz", "s.safetensors"})
    if (std::string path = joinPath(folder, prefix + ending); llvm::sys::fs::exists(path))
      archives.push_back(path);
  return archives;
}

/// The position that an array's name states, as `input_2` and `arg2` do.
static std::optional<size_t> statedPosition(StringRef name, StringRef prefix) {
  std::optional<size_t> position = numberAfter(name, prefix + "_");
  return position || prefix != "input" ? position : numberAfter(name, "arg");
}

/// Places the arrays that have a position of their own, and appends the others to `queue`.
static llvm::Error spreadArchive(const std::string &archive, ArchiveIndex index, StringRef prefix,
                                 llvm::function_ref<std::vector<std::string>()> names,
                                 NumberedFiles &files, std::vector<std::string> &queue) {
  auto refuse = [&](const llvm::Twine &cause) {
    return makeProblem(ProblemKind::BadInput,
                       cause + "; name each array as FILE:NAME, or call them " + prefix + "_0, " +
                           prefix + "_1 and so on",
                       archive);
  };
  // One archive may hold both inputs and outputs.
  std::vector<std::string> &members = index.names;
  llvm::erase_if(members, [&](StringRef name) {
    return statedPosition(name, prefix == "input" ? "output" : "input").has_value();
  });
  if (members.empty())
    return refuse("holds no " + prefix);

  auto sourceOf = [&](StringRef member) { return (archive + ":" + member).str(); };
  std::vector<std::string> unplaced;
  std::optional<std::vector<std::string>> known;
  for (const std::string &member : members) {
    std::optional<size_t> position = statedPosition(member, prefix);
    if (!position && !numberAfter(member, "arr_")) {
      if (!known)
        known = names();
      if (auto found = llvm::find(*known, member); found != known->end())
        position = found - known->begin();
    }
    if (!position)
      unplaced.push_back(member);
    else if (llvm::Error error = place(files, *position, sourceOf(member)))
      return error;
  }
  if (!unplaced.empty() && unplaced.size() != members.size())
    return refuse("has arrays that are named after the program's " + prefix + "s, and '" +
                  unplaced.front() + "', which is not");
  if (unplaced.size() > 1 && !index.ordered)
    return refuse("keeps no order, and its names (" + llvm::join(unplaced, ", ") +
                  ") are not those of the program's " + prefix + "s");
  for (const std::string &member : unplaced)
    queue.push_back(sourceOf(member));
  return llvm::Error::success();
}

llvm::Expected<NumberedFiles> placeSources(llvm::ArrayRef<std::string> sources, StringRef prefix,
                                           llvm::function_ref<std::vector<std::string>()> names) {
  NumberedFiles files;
  std::vector<std::string> queue;
  for (const std::string &source : sources) {
    auto index = indexArchive(source);
    if (!index)
      return index.takeError();
    if (index->names.size() < 2)
      queue.push_back(source);
    else if (llvm::Error error = spreadArchive(source, *index, prefix, names, files, queue))
      return error;
  }
  size_t position = 0;
  for (const std::string &source : queue)
    while (!files.emplace(position++, source).second) {
    }
  return files;
}

} // namespace lockstep
