#include "golden/fuzz/Campaign.h"
#include "tools/commands/Commands.h"
#include "tools/commands/PassFlags.h"

#include "llvm/TargetParser/Host.h"

using llvm::StringRef;

namespace lockstep {

namespace {

struct FuzzRequest : Request {
  CampaignOptions campaign;
  std::optional<std::string> types, ops;
  bool noReduce = false;
};

} // namespace

static llvm::Error mistake(const llvm::Twine &message) {
  return makeProblem(ProblemKind::BadInput, message);
}

static llvm::Error readOps(StringRef text, GeneratorOptions &generator) {
  constexpr int most = 1000;
  auto [low, high] = text.contains(':') ? text.split(':') : std::pair(text, text);
  if (low.getAsInteger(10, generator.minOps) || high.getAsInteger(10, generator.maxOps) ||
      generator.minOps < 1 || generator.minOps > generator.maxOps || generator.maxOps > most)
    return mistake("'--ops' needs MIN:MAX, in order and from 1 to " + llvm::Twine(most) +
                   ", found '" + text + "'");
  return llvm::Error::success();
}

/// Fills in what the flags leave open, and says what will be done.
static llvm::Error prepare(FuzzRequest &request, llvm::raw_ostream &os) {
  Options &options = request.options;
  GeneratorOptions &generator = request.campaign.first;
  if (options.paths.empty() && !options.pipeline)
    options.paths = {StringRef(llvm::sys::getProcessTriple()).starts_with("aarch64") ? "aarch64"
                                                                                     : "x86"};

  std::string types = request.types.value_or("mixed");
  if (types != "mixed" && types != "integer" && types != "float")
    return mistake("'--types' needs mixed, integer or float, found '" + types + "'");
  generator.types = types == "mixed"     ? ProgramTypes::Mixed
                    : types == "integer" ? ProgramTypes::Integer
                                         : ProgramTypes::Float;
  if (request.ops)
    if (llvm::Error error = readOps(*request.ops, generator))
      return error;
  if (int64_t seed = options.seed.value_or(0);
      seed < 0 || seed > INT64_MAX - request.campaign.count)
    return mistake("'--seed' needs a number from 0 that leaves room for '--count' more below 2^63");
  generator.seed = options.seed.value_or(0);
  request.campaign.reduce = !request.noReduce;
  if (request.campaign.keep && request.campaign.folder.empty())
    return mistake("'--keep' needs a folder; name one with -o");

  std::vector<std::string> checked = options.paths;
  if (options.pipeline)
    checked.emplace_back("the pipeline");
  os << llvm::formatv("checking {0} {1} programs of {2} to {3} ops, from seed {4}, on {5}\n",
                      request.campaign.count, types, generator.minOps, generator.maxOps,
                      generator.seed, llvm::join(checked, ", "));
  os.flush();
  return llvm::Error::success();
}

static void printFailure(const FuzzFailure &failure, llvm::raw_ostream &os) {
  os << "seed " << failure.seed << ": " << failure.status;
  if (!failure.pass.empty())
    os << " after '" << failure.pass << "'";
  os << "\n  " << failure.reason << "\n  saved in " << failure.folder << '\n';
  if (!failure.reduced.empty())
    os << "  reduced in " << failure.reduced << '\n';
  os.flush();
}

static llvm::Expected<ExitCode> fuzz(FuzzRequest &request) {
  llvm::raw_ostream &os = request.json == "-" ? llvm::errs() : llvm::outs();
  if (llvm::Error error = prepare(request, os))
    return error;
  auto shown = std::chrono::steady_clock::now();
  auto onProgram = [&](const Campaign &sofar, const FuzzFailure *failure) {
    if (failure)
      printFailure(*failure, os);
    if (auto now = std::chrono::steady_clock::now(); now - shown > std::chrono::seconds(10)) {
      shown = now;
      llvm::errs() << llvm::formatv("[{0} of {1} checked, {2} failed]\n", sofar.programs,
                                    request.campaign.count, sofar.failures.size());
    }
  };
  auto campaign = runCampaign(request.campaign, request.options, onProgram);
  if (!campaign)
    return campaign.takeError();
  printSummary(*campaign, os);
  if (!campaign->failures.empty())
    os << "to replay one, give the same flags with '--seed " << campaign->failures.front().seed
       << " --count 1'\n";
  if (!request.json.empty())
    if (llvm::Error error = writeJson(request.json, toJson(*campaign)))
      return error;
  return campaign->exitCode();
}

void addFuzz(const Subcommand &root, const Options &defaults) {
  auto request = std::make_shared<FuzzRequest>(Request{defaults});
  Options &options = request->options;
  Subcommand command = root.add("fuzz", "Checks random programs, and reduces those that fail");
  command.option("--seed", options.seed, "N", "The first program's seed (default: 0)");
  command.option("--count", request->campaign.count, 1, 1'000'000'000,
                 "How many programs, each with the next seed (default: 100)");
  command.option("--types", request->types, "KIND", "mixed, integer or float (default: mixed)");
  command.option("--ops", request->ops, "MIN:MAX", "The ops in a program (default: 3:40)");
  command.list("--path", options.paths, "P,Q",
               "Any of x86, aarch64, armv7, rtl, hls, cuda (default: this processor's)");
  addPassFlags(command, options);
  addCompilingFlags(command, options);
  addThreadsFlag(command, options);
  addReportFlags(command, *request);
  command.option("--sets", options.sets, "N", "Input sets for each program, as for check");
  command.option("-o,--output", request->campaign.folder, "DIR",
                 "Saves each failure in DIR/seed-N (default: a temporary folder)");
  command.flag("--keep", request->campaign.keep, "Also saves the programs that pass");
  command.flag("--no-reduce", request->noReduce, "Saves failures as they are");
  addBatchFlags(command, request->campaign.batch);
  command.onRun([request] { return exitCodeOf(fuzz(*request)); });
}

} // namespace lockstep
