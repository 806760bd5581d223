#include "golden/batch/Journal.h"

#include "semantics/ir/Files.h"
#include "semantics/ir/Json.h"

#include "llvm/Support/SHA1.h"

namespace lockstep {

namespace fs = llvm::sys::fs;
namespace json = llvm::json;
using llvm::StringRef;

static constexpr llvm::StringLiteral heading = R"({"format":1,"kind":"lockstep-journal"})";

static std::string keyOf(StringRef identity) {
  return llvm::toHex(llvm::SHA1::hash(llvm::arrayRefFromStringRef(identity)), /*LowerCase=*/true);
}

llvm::Expected<BatchJournal> BatchJournal::open(StringRef path) {
  BatchJournal journal;
  journal.path = path;
  if (path.empty())
    return journal;
  if (uint64_t bytes = 0; fs::file_size(path, bytes) || (bytes == 0 && fs::is_regular_file(path)))
    if (llvm::Error error = writeFile(path, heading))
      return error;
  auto file = fs::is_regular_file(path)
                  ? readFile(path)
                  : makeProblem(ProblemKind::BadInput, "a journal needs a regular file", path);
  if (!file)
    return file.takeError();
  StringRef text = (*file)->getBuffer();
  if (!text.consume_front(heading))
    return makeProblem(ProblemKind::BadInput,
                       "this is no journal in format 1, so it is left as it is; name another file",
                       path);
  for (StringRef line : llvm::split(text, '\n')) {
    auto value = llvm::expectedToOptional(parseJson(line, path));
    json::Object *fields = value ? value->getAsObject() : nullptr;
    std::optional<StringRef> key = fields ? fields->getString("job") : std::nullopt;
    if (json::Value *result = key ? fields->get("result") : nullptr)
      journal.results.insert_or_assign(*key, std::move(*result));
  }
  return journal;
}

std::optional<json::Value> BatchJournal::take(StringRef identity) {
  auto found = results.find(keyOf(identity));
  if (found == results.end())
    return std::nullopt;
  json::Value result = std::move(found->second);
  results.erase(found);
  return result;
}

llvm::Error BatchJournal::add(StringRef identity, const json::Value &result) const {
  // The line break comes first, so that it also ends a line that was cut off.
  return append(llvm::formatv("\n{0}", json::Value(json::Object{{"job", keyOf(identity)},
                                                                {"result", result}}))
                    .str());
}

llvm::Error BatchJournal::append(StringRef text) const {
  if (path.empty())
    return llvm::Error::success();
  std::error_code code;
  llvm::raw_fd_ostream os(path, code, fs::OF_Append);
  if (!code) {
    os.SetUnbuffered();
    os << text;
    code = os.error();
    os.clear_error();
  }
  return code
             ? makeProblem(ProblemKind::BadInput, "cannot write this file: " + code.message(), path)
             : llvm::Error::success();
}

void BatchJournal::close() const {
  if (!results.empty())
    llvm::errs() << "note: " << path << " is kept, since " << results.size()
                 << " of its results are of other jobs\n";
  else if (!path.empty())
    std::ignore = fs::remove(path);
}

} // namespace lockstep
