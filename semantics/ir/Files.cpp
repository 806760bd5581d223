#include "semantics/ir/Files.h"

#include "semantics/ir/Temporary.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

#include <cstdio>
#include <fcntl.h>
#include <filesystem>
#include <unistd.h>

namespace lockstep {

namespace fs = llvm::sys::fs;

std::string joinPath(llvm::StringRef folder, const llvm::Twine &name) {
  llvm::SmallString<128> path(folder);
  llvm::sys::path::append(path, name);
  return std::string(path);
}

int64_t memoryForOneFile() { return sysconf(_SC_PHYS_PAGES) / 4 * sysconf(_SC_PAGESIZE); }

static llvm::Error tooLarge(uint64_t bytes, llvm::StringRef path) {
  return makeProblem(ProblemKind::BadInput,
                     llvm::formatv("is too large for this machine's memory: it has {0} bytes, and "
                                   "the limit is {1}",
                                   bytes, memoryForOneFile()),
                     path);
}

static llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> openFile(llvm::StringRef path,
                                                                    bool whole) {
  auto refuse = [&](const std::string &cause) {
    return makeProblem(ProblemKind::BadInput, "cannot read this file: " + cause, path);
  };
  fs::file_status status;
  if (std::error_code code = fs::status(path, status))
    return refuse(code.message());
  // A device may never end.
  if (status.type() == fs::file_type::character_file || status.type() == fs::file_type::block_file)
    return refuse("it is a device");
  if (whole && std::cmp_greater(status.getSize(), memoryForOneFile()))
    return tooLarge(status.getSize(), path);
  auto buffer =
      llvm::MemoryBuffer::getFile(path, /*IsText=*/false, /*RequiresNullTerminator=*/whole);
  if (!buffer)
    return refuse(buffer.getError().message());
  return std::move(*buffer);
}

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> readFile(llvm::StringRef path) {
  return openFile(path, /*whole=*/true);
}

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> mapFile(llvm::StringRef path) {
  return openFile(path, /*whole=*/false);
}

/// The byte-order mark that UTF-16 text lacks, guessed from its first character, which is ASCII.
static llvm::StringRef missingMark(llvm::StringRef contents) {
  if (contents.size() < 4 || (contents[0] == 0) == (contents[1] == 0) ||
      (contents[0] == 0) != (contents[2] == 0))
    return "";
  return contents[0] == 0 ? "\xFE\xFF" : "\xFF\xFE";
}

llvm::Expected<std::string> decodeText(llvm::StringRef contents, llvm::StringRef path) {
  if (std::cmp_greater(contents.size(), memoryForOneFile()))
    return tooLarge(contents.size(), path);
  std::string text;
  llvm::StringRef mark = missingMark(contents);
  if (!mark.empty() || llvm::hasUTF16ByteOrderMark({contents.begin(), contents.end()})) {
    std::string marked = (mark + contents).str();
    if (!llvm::convertUTF16ToUTF8String(llvm::ArrayRef(marked.data(), marked.size()), text))
      return makeProblem(ProblemKind::BadInput, "is damaged UTF-16 text; save it as UTF-8", path);
    contents = text;
  }
  while (contents.consume_front("\xEF\xBB\xBF")) {
  }
  if (size_t zero = contents.find('\0'); zero != llvm::StringRef::npos)
    return makeProblem(ProblemKind::BadInput,
                       "needs to be UTF-8 or UTF-16 text, but holds a zero byte in line " +
                           llvm::Twine(contents.take_front(zero).count('\n') + 1),
                       path);

  std::string lines;
  lines.reserve(contents.size());
  for (size_t end = 0; (end = contents.find('\r')) != llvm::StringRef::npos;) {
    lines += contents.take_front(end);
    contents = contents.drop_front(end + 1);
    if (!contents.starts_with("\n") && !contents.starts_with("\r\n"))
      lines += '\n';
  }
  lines += contents;
  return lines;
}

llvm::Error checkInside(llvm::StringRef path, llvm::StringRef folder) {
  llvm::SmallString<128> target;
  llvm::SmallString<128> root;
  if (fs::real_path(path, target) || fs::real_path(folder, root))
    return llvm::Error::success();
  if (!root.ends_with("/"))
    root += '/';
  if (!target.starts_with(root))
    return makeProblem(ProblemKind::BadInput,
                       "links to a place outside '" + folder + "'; put a copy there instead", path);
  // Reading a pipe would wait for ever.
  if (bool special = false; !fs::is_other(target, special) && special)
    return makeProblem(ProblemKind::BadInput, "is no regular file", path);
  return llvm::Error::success();
}

llvm::Error copyFile(llvm::StringRef from, llvm::StringRef to) {
  auto contents = mapFile(from);
  return contents ? writeFile(to, (*contents)->getBuffer()) : contents.takeError();
}

std::vector<std::string> listFolder(llvm::StringRef folder) {
  std::vector<std::string> paths;
  std::error_code code;
  for (fs::directory_iterator entry(folder, code), end; !code && entry != end;
       entry.increment(code))
    paths.push_back(entry->path());
  llvm::sort(paths);
  return paths;
}

llvm::Error writeFile(llvm::StringRef path, llvm::StringRef contents) {
  return writeFile(path, [&](llvm::raw_ostream &os) { os << contents; });
}

llvm::Error writeFile(llvm::StringRef path, llvm::function_ref<void(llvm::raw_ostream &)> write) {
  auto refuse = [&](const std::string &cause) {
    return makeProblem(ProblemKind::BadInput, "cannot write this file: " + cause, path);
  };
  llvm::StringRef folder = llvm::sys::path::parent_path(path);
  if (std::error_code code = folder.empty() ? std::error_code() : fs::create_directories(folder))
    return refuse(code.message());

  int descriptor = -1;
  std::string partial = path.str();
  // A device or a pipe is written in place: a rename would replace it.
  bool inPlace = false;
  std::ignore = fs::is_other(path, inPlace);
  if (!inPlace) {
    partial += ".partial-" + std::to_string(llvm::sys::Process::getProcessId());
    markUnfinished(partial);
  }
  llvm::scope_exit finish([&] { markFinished(partial); });
  if (std::error_code code = fs::openFileForWrite(partial, descriptor))
    return refuse(code.message());
  llvm::raw_fd_ostream os(descriptor, /*shouldClose=*/true);
  write(os);
  os.close();
  std::error_code code = os.error();
  os.clear_error();
  if (!code && !inPlace)
    code = fs::rename(partial, path);
  if (code && !inPlace)
    std::ignore = fs::remove(partial);
  return code ? refuse(code.message()) : llvm::Error::success();
}

llvm::Expected<ScratchFolder> ScratchFolder::create() {
  auto path = createTemporaryFolder("lockstep", Lifetime::Command);
  if (!path)
    return path.takeError();
  return ScratchFolder(std::move(*path));
}

ScratchFolder::~ScratchFolder() {
  if (!folder.empty())
    std::ignore = fs::remove_directories(folder);
}

void removeAll(llvm::StringRef path) {
  std::error_code ignored;
  std::filesystem::remove_all(path.str(), ignored);
}

static llvm::Error cannotWriteFolder(std::error_code code, llvm::StringRef folder) {
  return makeProblem(ProblemKind::BadInput, "cannot write this folder: " + code.message(), folder);
}

llvm::Expected<StagedFolder> StagedFolder::create(llvm::StringRef destination) {
  llvm::SmallString<128> real;
  if (!fs::exists(destination))
    markUnfinished(destination, /*onlyIfEmpty=*/true);
  std::error_code code = fs::create_directories(destination);
  if (!code)
    code = fs::is_directory(destination) ? fs::real_path(destination, real)
                                         : std::make_error_code(std::errc::not_a_directory);
  if (code)
    return cannotWriteFolder(code, destination);
  std::string prefix = ("." + llvm::sys::path::filename(real) + ".partial-").str();
  // Beside a mount point, or in a parent that is not ours, nothing could be renamed into place.
  llvm::StringRef parent = llvm::sys::path::parent_path(real);
  fs::UniqueID inner;
  fs::UniqueID outer;
  bool beside = !fs::getUniqueID(real, inner) && !fs::getUniqueID(parent, outer) &&
                inner.getDevice() == outer.getDevice() && fs::can_write(parent);
  llvm::StringRef home = beside ? parent : real.str();
  // A process that was killed while it wrote has left its folder behind.
  for (const std::string &path : listFolder(home)) {
    llvm::StringRef name = llvm::sys::path::filename(path);
    pid_t writer = 0;
    if (name.consume_front(prefix) && !name.getAsInteger(10, writer) &&
        (writer == getpid() || (getpgid(writer) < 0 && errno == ESRCH)))
      removeAll(path);
  }
  std::string folder = joinPath(home, prefix + std::to_string(getpid()));
  markUnfinished(folder);
  code = fs::create_directory(folder);
  if (code)
    return cannotWriteFolder(code, destination);
  return StagedFolder(folder, std::string(real));
}

StagedFolder::~StagedFolder() {
  if (folder.empty())
    return;
  removeAll(folder);
  markFinished(folder);
}

llvm::Error StagedFolder::publish(llvm::function_ref<bool(llvm::StringRef name)> isStale) {
  std::vector<std::string> old = listFolder(destination);
  auto stale = [&](llvm::StringRef path) {
    return path != folder && isStale(llvm::sys::path::filename(path));
  };
  // An exchange would pull the working directory from under the user's shell.
  if (llvm::all_of(old, stale) && !fs::equivalent(destination, ".") &&
      renameat2(AT_FDCWD, folder.c_str(), AT_FDCWD, destination.c_str(), RENAME_EXCHANGE) == 0)
    return llvm::Error::success();

  for (const std::string &path : listFolder(folder)) {
    std::string target = joinPath(destination, llvm::sys::path::filename(path));
    if (fs::is_directory(target) && stale(target))
      removeAll(target);
    if (std::error_code code = fs::rename(path, target))
      return cannotWriteFolder(code, destination);
    llvm::erase(old, target);
  }
  for (const std::string &path : llvm::make_filter_range(old, stale))
    removeAll(path);
  return llvm::Error::success();
}

} // namespace lockstep
