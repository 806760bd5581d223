#include "golden/fuzz/Campaign.h"

#include "golden/Commands.h"
#include "golden/Context.h"
#include "golden/cases/Reproducer.h"
#include "golden/reduce/Reduce.h"
#include "semantics/ir/Files.h"
#include "semantics/ir/Isolated.h"
#include "semantics/ir/Json.h"
#include "semantics/ir/Temporary.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

namespace fs = llvm::sys::fs;
namespace json = llvm::json;
using llvm::StringRef;

namespace lockstep {

static constexpr std::array<std::pair<StringRef, std::string FuzzFailure::*>, 5> textFields{
    {{"status", &FuzzFailure::status},
     {"pass", &FuzzFailure::pass},
     {"reason", &FuzzFailure::reason},
     {"folder", &FuzzFailure::folder},
     {"reduced", &FuzzFailure::reduced}}};

namespace {

/// What a campaign needs of a report, in a form that can leave a child process.
struct Summary {
  ExitCode exitCode = ExitCode::Fault;
  bool exact = false;
  std::string verdict, pass, reason;

  static Summary of(const Report &report) {
    return {report.exitCode, report.isExact(), nameOf(report.verdict.value_or(Status::Error)).str(),
            report.blame ? report.blame->pass : "",
            report.errors.empty() ? report.reason : report.errors.front()};
  }

  std::string pack() const {
    return llvm::join_items('\0', std::to_string(static_cast<int>(exitCode)), exact ? "exact" : "",
                            verdict, pass, reason);
  }

  static Summary unpack(StringRef text) {
    llvm::SmallVector<StringRef> fields;
    text.split(fields, '\0', /*MaxSplit=*/4);
    return {static_cast<ExitCode>(std::stoi(fields[0].str())), !fields[1].empty(), fields[2].str(),
            fields[3].str(), fields[4].str()};
  }
};

} // namespace

static Summary checkIsolated(StringRef program, const Options &options) {
  // A check keeps to its own limits. This one, for all its paths together, is the last resort.
  double shares = 2 * static_cast<double>(options.paths.size() + 2);
  auto answer = runIsolated([&] { return Summary::of(checkProgram(program, options)).pack(); },
                            options.deadline(shares));
  return answer ? Summary::unpack(*answer)
                : Summary{.reason = "Lockstep " + llvm::toString(answer.takeError())};
}

/// Tells a mistake in the options from a refusal, by a program that every path takes.
static llvm::Error checkOptions(Options options) {
  auto scratch = ScratchFolder::create();
  if (!scratch)
    return scratch.takeError();
  std::string program = joinPath(scratch->path(), "program.mlir");
  if (llvm::Error error = writeFile(program, "func.func @main(%x: tensor<4xi32>) -> tensor<4xi32> "
                                             "{ return %x : tensor<4xi32> }\n"))
    return error;
  options.reproducerFolder = joinPath(scratch->path(), "finding");
  Summary summary = checkIsolated(program, options);
  if (summary.exitCode == ExitCode::BadInput)
    return makeProblem(ProblemKind::BadInput, summary.reason);
  if (summary.exitCode == ExitCode::Unavailable)
    return makeProblem(ProblemKind::Unavailable, summary.reason);
  return llvm::Error::success();
}

/// A folder that does not exist yet, so that no earlier run's files are lost.
static std::string freshFolder(StringRef parent, uint64_t seed) {
  std::string first = joinPath(parent, "seed-" + llvm::Twine(seed));
  std::string folder = first;
  for (int run = 2; fs::exists(folder); ++run)
    folder = first + "." + std::to_string(run);
  return folder;
}

static std::string statusOf(const Summary &summary) {
  if (summary.exitCode == ExitCode::Finding)
    return summary.verdict;
  return summary.exitCode == ExitCode::Fault ? "fault" : "refused";
}

/// Gives the folder of the reduced case, or nothing.
static std::string reduceFailure(StringRef program, StringRef folder, Options options) {
  constexpr double seconds = 60;
  options.outputFolder = joinPath(folder, "reduced");
  options.reproducerFolder.clear();
  // Even if the reducer dies, its folder holds the best case so far.
  llvm::consumeError(
      runIsolated([&] { return reduceProgram(program, options, seconds).reason; }, {}).takeError());
  return fs::exists(joinPath(options.outputFolder, "program.mlir")) ? options.outputFolder : "";
}

static json::Value toJson(const FuzzFailure &failure) {
  json::Object fields{{"seed", failure.seed}};
  for (auto [name, text] : textFields)
    if (!(failure.*text).empty())
      fields[name] = asJsonText(failure.*text);
  return fields;
}

/// Gives the failure, or else whether the agreement is exact.
static llvm::Expected<json::Value> checkGenerated(const CampaignOptions &settings, Options options,
                                                  const GeneratorOptions &generator) {
  std::string folder = freshFolder(settings.folder, generator.seed);
  std::string program = joinPath(folder, "program.mlir");
  markUnfinished(folder);
  if (llvm::Error error = writeFile(program, generateProgram(generator).text)) {
    removeAll(folder);
    return error;
  }
  options.seed = static_cast<int64_t>(generator.seed);
  options.reproducerFolder = joinPath(folder, "finding");
  Summary summary = checkIsolated(program, options);

  if (summary.exitCode == ExitCode::Done && !settings.keep)
    removeAll(folder);
  markFinished(folder);
  if (summary.exitCode == ExitCode::Done)
    return summary.exact;
  if (summary.exitCode == ExitCode::BadInput || summary.exitCode == ExitCode::Unavailable)
    if (llvm::Error error = meansFullDisk(summary.reason)
                                ? makeProblem(ProblemKind::BadInput, summary.reason)
                                : checkOptions(options)) {
      std::ignore = fs::remove_directories(folder);
      return error;
    }
  return toJson(FuzzFailure{generator.seed, statusOf(summary), summary.pass, summary.reason, folder,
                            settings.reduce ? reduceFailure(program, folder, options) : ""});
}

/// Gives the program's failure, or null.
static const FuzzFailure *addResult(const GeneratorOptions &generator,
                                    llvm::Expected<json::Value> result, Campaign &campaign) {
  ++campaign.programs;
  campaign.mix += generateProgram(generator).mix;
  if (std::optional<bool> isExact = result ? result->getAsBoolean() : std::nullopt) {
    campaign.exact += *isExact ? 1 : 0;
    return nullptr;
  }
  FuzzFailure &failure = campaign.failures.emplace_back(generator.seed, "fault");
  if (!result)
    failure.reason = "Lockstep " + llvm::toString(result.takeError());
  else if (const json::Object *fields = result->getAsObject())
    for (auto [name, text] : textFields)
      failure.*text = fields->getString(name).value_or("");
  return &failure;
}

llvm::Expected<Campaign>
runCampaign(const CampaignOptions &campaign, const Options &options,
            llvm::function_ref<void(const Campaign &, const FuzzFailure *)> onProgram) {
  if (llvm::Error error = options.validate(""))
    return error;
  // Plugins are loaded once, and every child has them.
  if (llvm::Error error = createContext(options).takeError())
    return error;
  CampaignOptions settings = campaign;
  if (campaign.folder.empty()) {
    if (llvm::Error error = createReproducerFolder().moveInto(settings.folder))
      return error;
    markUnfinished(settings.folder, /*onlyIfEmpty=*/true);
  }
  // This removes a temporary folder only if nothing was saved in it.
  llvm::scope_exit tidy([&] {
    if (campaign.folder.empty())
      std::ignore = fs::remove(settings.folder);
  });

  auto generatorOf = [&](size_t job) {
    GeneratorOptions generator = campaign.first;
    generator.seed += job;
    return generator;
  };
  // With the seed left out, campaigns that overlap share their results.
  Options unseeded = options;
  unseeded.seed.reset();
  std::string shared = llvm::formatv("{0}\n{1} {2} {3}", identityOf(unseeded), campaign.folder,
                                     campaign.keep, campaign.reduce);
  Campaign result;
  Batch batch{static_cast<size_t>(campaign.count),
              [&](size_t job) {
                GeneratorOptions own = generatorOf(job);
                return shared + std::to_string(own.seed) + generateProgram(own).text;
              },
              [&](size_t job) { return checkGenerated(settings, options, generatorOf(job)); },
              [&](size_t job, llvm::Expected<json::Value> answer) {
                onProgram(result, addResult(generatorOf(job), std::move(answer), result));
              }};
  if (llvm::Error error = batch.run(campaign.batch))
    return error;
  return result;
}

ExitCode Campaign::exitCode() const {
  if (llvm::any_of(failures, [](const FuzzFailure &failure) { return failure.status == "fault"; }))
    return ExitCode::Fault;
  return failures.empty() ? ExitCode::Done : ExitCode::Finding;
}

static json::Object toJson(const std::map<std::string, int> &counts) {
  json::Object fields;
  for (const auto &[name, count] : counts)
    fields[name] = count;
  return fields;
}

json::Value toJson(const Campaign &campaign) {
  json::Array failures;
  for (const FuzzFailure &failure : campaign.failures)
    failures.push_back(toJson(failure));
  return json::Object{{"format", 1},
                      {"programs", campaign.programs},
                      {"agreed", campaign.programs - std::ssize(campaign.failures)},
                      {"exact", campaign.exact},
                      {"ops", toJson(campaign.mix.ops)},
                      {"types", toJson(campaign.mix.types)},
                      {"forks", campaign.mix.forks},
                      {"failures", std::move(failures)}};
}

/// The commonest first, in lines that fit a terminal.
static void printCounts(StringRef heading, const std::map<std::string, int> &counts,
                        llvm::raw_ostream &os) {
  std::vector<std::pair<std::string, int>> sorted(counts.begin(), counts.end());
  llvm::sort(sorted, [](const auto &a, const auto &b) {
    return std::tie(b.second, a.first) < std::tie(a.second, b.first);
  });
  std::string line = llvm::formatv("  {0,-6}", heading);
  for (const auto &[name, count] : sorted) {
    if (line.size() + name.size() > 90)
      os << std::exchange(line, std::string(8, ' ')) << '\n';
    line += llvm::formatv(" {0} {1},", count, name);
  }
  os << StringRef(line).drop_back() << '\n';
}

void printSummary(const Campaign &campaign, llvm::raw_ostream &os) {
  os << llvm::formatv("{0} ops, with {1} forks\n", campaign.mix.opCount(), campaign.mix.forks);
  printCounts("kinds", campaign.mix.ops, os);
  printCounts("types", campaign.mix.types, os);
  os << llvm::formatv("{0} of {1} programs agree, {2} of them exactly\n",
                      campaign.programs - std::ssize(campaign.failures), campaign.programs,
                      campaign.exact);
}

} // namespace lockstep
