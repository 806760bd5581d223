#include "golden/suites/Suite.h"

#include "golden/cases/Reproducer.h"
#include "golden/judge/Backend.h"
#include "golden/suites/Recording.h"

#include "llvm/ADT/ScopeExit.h"

#include <fcntl.h>
#include <set>
#include <sys/file.h>
#include <unistd.h>

using llvm::StringRef;

namespace lockstep::suites {

namespace fs = llvm::sys::fs;
namespace json = llvm::json;

static constexpr llvm::StringLiteral indexName = "suite.json";

static bool isCaseName(StringRef name) {
  return !name.empty() && !name.starts_with(".") && name != indexName && json::isUTF8(name) &&
         llvm::none_of(name, [](unsigned char c) { return c == '/' || c < ' '; });
}

/// The index lists the cases, so that one that has been lost is missed.
static llvm::Expected<std::set<std::string>> readIndex(StringRef suite) {
  std::string path = joinPath(suite, indexName);
  if (!fs::exists(path))
    return makeProblem(
        ProblemKind::BadInput,
        "is no suite: it has no " + indexName + "; make one with 'lockstep golden record'", suite);
  auto value = readVersioned(path, suite);
  if (!value)
    return value.takeError();
  std::vector<std::string> names;
  json::Path::Root root;
  if (!json::ObjectMapper(*value, root).map("cases", names) || !llvm::all_of(names, isCaseName))
    return makeProblem(ProblemKind::BadInput, "is damaged: \"cases\" needs to list folders' names",
                       path);
  return std::set(names.begin(), names.end());
}

/// Does `work` on each case, and adds its verdict to the report.
static llvm::Error forEachCase(const SuiteRequest &request, llvm::ArrayRef<std::string> names,
                               llvm::function_ref<llvm::Error(size_t, CaseVerdict &)> work,
                               SuiteReport &report, llvm::raw_ostream &os) {
  std::string shared = request.batch.journal.empty() ? "" : identityOf(request.options);
  auto identify = [&](size_t job) {
    return llvm::join_items('\n', shared, std::to_string(request.slack.amount),
                            request.slack.isPercent ? "%" : "", names[job],
                            identityOfPath(joinPath(request.suite, names[job])));
  };
  auto judge = [&](size_t job) {
    auto start = std::chrono::steady_clock::now();
    CaseVerdict found;
    if (llvm::Error error = work(job, found))
      found.paths.push_back(PathVerdict::of("", takeProblem(std::move(error))));
    found.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    return toJSON(found);
  };
  auto take = [&](size_t job, llvm::Expected<json::Value> result) {
    CaseVerdict verdict;
    json::Path::Root root;
    if (!result || !fromJSON(*result, verdict, root))
      verdict = {.paths = {{.change = Change::Error,
                            .reason = result ? "the journal's result is damaged"
                                             : "Lockstep " + llvm::toString(result.takeError()),
                            .exitCode = ExitCode::Fault}}};
    verdict.name = names[job];
    if (!verdict.paths.empty()) {
      verdict.print(os);
      report.exitCode = std::max(report.exitCode, verdict.exitCode());
      report.cases.push_back(std::move(verdict));
    }
  };
  return Batch{names.size(), identify, judge, take}.run(request.batch);
}

static SuiteReport conclude(StringRef suite,
                            llvm::function_ref<llvm::Error(SuiteReport &, StringRef)> work) {
  SuiteReport report{.suite = suite.str()};
  auto scratch = ScratchFolder::create();
  if (llvm::Error error = scratch ? work(report, scratch->path()) : scratch.takeError()) {
    PathVerdict failure = PathVerdict::of("", takeProblem(std::move(error)));
    report.error = failure.reason;
    report.exitCode = std::max(report.exitCode, failure.exitCode);
  }
  return report;
}

/// Puts the drafts of these cases in the suite. Each case changes at once, and the index last.
static llvm::Error publish(StringRef suite, StringRef drafts, llvm::ArrayRef<std::string> names) {
  std::ignore = fs::create_directories(suite);
  // Two commands may write to one suite at once.
  int lock = open(suite.str().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  auto unlock = llvm::scope_exit([&] { close(lock); });
  flock(lock, LOCK_EX);

  std::set<std::string> index;
  if (fs::exists(joinPath(suite, indexName)))
    if (llvm::Error error = readIndex(suite).moveInto(index))
      return error;
  std::vector<StagedFolder> staged;
  for (const std::string &name : names) {
    std::string folder = joinPath(suite, name);
    llvm::Error outside = checkInside(folder, suite);
    auto next = outside ? std::move(outside) : StagedFolder::create(folder);
    if (llvm::Error error =
            next ? copyFolder(joinPath(drafts, name), next->path()) : next.takeError())
      return error;
    staged.push_back(std::move(*next));
  }
  for (auto [name, folder] : llvm::zip(names, staged)) {
    if (llvm::Error error = folder.publish([&](StringRef entry) {
          return isCaseFile(entry) || entry == recordedName ||
                 fs::exists(joinPath(joinPath(drafts, name), entry));
        }))
      return error;
    index.insert(name);
  }
  return writeVersioned(joinPath(suite, indexName), json::Object{{"cases", json::Array(index)}});
}

static std::string nameFor(StringRef program) {
  llvm::SmallString<128> path(program);
  std::ignore = fs::make_absolute(path);
  llvm::sys::path::remove_dots(path, /*remove_dot_dot=*/true);
  if (llvm::sys::path::filename(path) == "program.mlir")
    llvm::sys::path::remove_filename(path);
  return (fs::is_directory(path) ? llvm::sys::path::filename(path) : llvm::sys::path::stem(path))
      .str();
}

static llvm::Expected<std::vector<std::string>> chooseNames(const SuiteRequest &request) {
  auto refuse = [](const llvm::Twine &cause, StringRef place) {
    return makeProblem(ProblemKind::BadInput, cause, place);
  };
  if (!request.name.empty() && request.cases.size() != 1)
    return refuse("--name needs a single case", "");
  if (fs::exists(joinPath(request.suite, "program.mlir")) || fs::is_regular_file(request.suite))
    return refuse("is a program or a case; name the suite first, then the cases", request.suite);
  std::set<std::string> index;
  if (fs::exists(joinPath(request.suite, indexName)))
    if (llvm::Error error = readIndex(request.suite).moveInto(index))
      return error;

  std::vector<std::string> names;
  for (const std::string &program : request.cases) {
    std::string stem = request.name.empty() ? nameFor(program) : request.name;
    if (!isCaseName(stem))
      return refuse("'" + stem + "' cannot name a case's folder; choose one with --name", program);
    std::string name = stem;
    for (int number = 2; llvm::is_contained(names, name); ++number)
      name = stem + "-" + std::to_string(number);
    std::string folder = joinPath(request.suite, name);
    if (!listFolder(folder).empty() && !fs::exists(joinPath(folder, recordName)))
      return refuse("is in the way, and is no recorded case; choose another with --name", folder);
    if (index.contains(name) && !request.replace)
      return refuse(
          "is recorded already; accept new results with 'golden update', record it afresh "
          "with --replace, or add this one under another --name",
          folder);
    names.push_back(name);
  }
  return names;
}

static std::string countCases(size_t count) {
  return std::to_string(count) + (count == 1 ? " case" : " cases");
}

SuiteReport recordSuite(const SuiteRequest &request, llvm::raw_ostream &os) {
  return conclude(request.suite, [&](SuiteReport &report, StringRef drafts) -> llvm::Error {
    auto names = chooseNames(request);
    if (!names)
      return names.takeError();
    auto record = [&](size_t job, CaseVerdict &verdict) {
      return request.record(request.cases[job], request.options, joinPath(drafts, (*names)[job]),
                            verdict);
    };
    if (llvm::Error error = forEachCase(request, *names, record, report, os))
      return error;
    if (report.exitCode != ExitCode::Done) {
      os << "nothing was recorded\n";
      return llvm::Error::success();
    }
    if (llvm::Error error = publish(request.suite, drafts, *names))
      return error;
    os << "recorded " << countCases(names->size()) << " in " << request.suite << '\n';
    return llvm::Error::success();
  });
}

/// Writes drafts of updated cases, unless `drafts` is empty.
static llvm::Error verifyAll(const SuiteRequest &request, StringRef drafts, SuiteReport &report,
                             llvm::raw_ostream &os) {
  auto index = readIndex(request.suite);
  if (!index)
    return index.takeError();
  for (StringRef list : request.options.paths)
    for (StringRef path : llvm::split(list, ','))
      if (llvm::Error error = path == pipelinePath ? llvm::Error::success() : checkPathName(path))
        return error;
  std::vector<std::string> names = request.cases;
  if (names.empty())
    names.assign(index->begin(), index->end());
  for (std::string &name : names) {
    name = llvm::sys::path::filename(StringRef(name).rtrim('/')).str();
    if (!index->contains(name))
      return makeProblem(ProblemKind::BadInput, "has no case '" + name + "'", request.suite);
  }
  auto verify = [&](size_t job, CaseVerdict &verdict) {
    std::string folder = joinPath(request.suite, names[job]);
    llvm::Error outside = checkInside(folder, request.suite);
    return outside ? std::move(outside)
                   : verifyCase(folder, request.options, request.slack,
                                drafts.empty() ? "" : joinPath(drafts, names[job]), verdict);
  };
  if (llvm::Error error = forEachCase(request, names, verify, report, os))
    return error;
  for (const std::string &path : listFolder(request.suite))
    if (StringRef name = llvm::sys::path::filename(path);
        isCaseName(name) && !index->contains(name.str()) && fs::exists(joinPath(path, recordName)))
      os << "note: '" << name << "' is not listed in " << indexName << ", and was passed over\n";
  if (report.cases.empty() && request.batch.shard.empty())
    return makeProblem(ProblemKind::BadInput,
                       names.empty() ? "has no case" : "has no result for these paths",
                       request.suite);
  return llvm::Error::success();
}

SuiteReport verifySuite(const SuiteRequest &request, llvm::raw_ostream &os) {
  return conclude(request.suite, [&](SuiteReport &report, StringRef) -> llvm::Error {
    if (llvm::Error error = verifyAll(request, "", report, os))
      return error;
    os << llvm::count_if(report.cases,
                         [](const CaseVerdict &one) { return one.exitCode() == ExitCode::Done; })
       << " of " << countCases(report.cases.size()) << " as recorded\n";
    return llvm::Error::success();
  });
}

SuiteReport updateSuite(const SuiteRequest &request,
                        llvm::function_ref<bool(const std::string &)> confirm,
                        llvm::raw_ostream &os) {
  return conclude(request.suite, [&](SuiteReport &report, StringRef drafts) -> llvm::Error {
    if (llvm::Error error = verifyAll(request, drafts, report, os))
      return error;
    std::vector<std::string> names;
    ExitCode remaining = ExitCode::Done;
    for (const CaseVerdict &one : report.cases) {
      bool sound = llvm::all_of(
          one.paths, [](const PathVerdict &path) { return path.change < Change::Wrong; });
      if (sound && fs::exists(joinPath(drafts, one.name)))
        names.push_back(one.name);
      for (const PathVerdict &path : one.paths)
        remaining =
            std::max(remaining, sound && path.needsUpdate() ? ExitCode::Done : path.exitCode);
      if (!sound)
        os << one.name << " is not updated: its results are wrong, or could not be had\n";
    }
    if (names.empty() || !confirm("Store the new results of " + countCases(names.size()) + "?")) {
      os << "nothing was updated\n";
      return llvm::Error::success();
    }
    if (llvm::Error error = publish(request.suite, drafts, names))
      return error;
    report.exitCode = remaining;
    os << "updated " << llvm::join(names, ", ") << '\n';
    return llvm::Error::success();
  });
}

} // namespace lockstep::suites
