#include "tools/Request.h"

#include "golden/Commands.h"
#include "golden/report/Page.h"
#include "semantics/ir/Files.h"
#include "semantics/ir/Overwriting.h"
#include "tools/ExtensionFlags.h"
#include "tools/OnnxImport.h"
#include "tools/Supervisor.h"

#include "llvm/Support/ErrorHandling.h"

#include <cstring>

namespace lockstep {

void addCompilingFlags(const Subcommand &command, Options &options) {
  command.option("--entry", options.entry, "NAME",
                 "The function to take (default: main, or the only public one)");
  command.option("--cpu", options.cpu, "NAME",
                 "The processor to compile for, as LLVM names it (default: this one)");
  command.option("--features", options.features, "+A,-B",
                 "Adds features to the processor's own or removes them, as LLVM names them");
  command.option("--arch", options.arch, "NAME",
                 "The GPU: sm_80 (the default), sm_86, sm_89 or sm_90");
  command.flag("--winograd", options.winograd,
               "Computes 3x3 convolutions by Winograd's method, whatever it costs");
  command.onFlag("--no-winograd", [&options] { options.winograd = false; }, "Never does");
  command.option("--board", options.board, "NAME|FILE", "The FPGA board (default: u55c)");
  command.option("--dsp", options.dsp, "N", "The most DSP blocks to use");
  command.option("--fifo-depth", options.fifoDepth, "N", "Forces every FIFO's depth");
  command.option("--memory", options.memory, "external|on-chip",
                 "Where hardware keeps tensors (default: external)");
  command.option("--io", options.io, "memory|stream",
                 "How hardware takes arguments and gives results (default: memory)");
  command.flag("--share-layers", options.shareLayers,
               "Builds one block of hardware for layers that repeat, and streams their weights");
}

void addIntrinsicsFlag(const Subcommand &command, Options &options) {
  command.list("--intrinsics", options.intrinsics, "FILE",
               "Declares instructions of your own, to map the program onto");
  command.option("--schedule", options.schedule, "FILE",
                 "Applies this transform script, such as one from tune");
  addExtensionFlags(command, options.extensions);
}

void addThreadsFlag(const Subcommand &command, Options &options) {
  command.option("--threads", options.threads, 1, 4096,
                 "The most threads that a CPU uses (default: 1)");
}

void addSizeFlag(const Subcommand &command, Options &options) {
  command.list("--size", options.sizes, "NAME=N", "The value of a run-time size");
}

void addWaveformFlag(const Subcommand &command, Options &options) {
  command.option("--waveform", options.waveformFile, "FILE",
                 "Writes the signals of the first run: FST for rtl, and VCD for hls");
}

void addPageFlag(const Subcommand &command, Request &request) {
  command.option("--report", request.page, "FILE", "Writes one HTML file that works offline");
}

void addJobsFlag(const Subcommand &command, BatchOptions &batch) {
  command.option("-j,--jobs", batch.jobs, 0, 4096,
                 "How many to work on at once; with 0 or no number, one on each core (default: 1)");
}

void addBatchFlags(const Subcommand &command, BatchOptions &batch) {
  addJobsFlag(command, batch);
  command.option("--journal", batch.journal, "FILE",
                 "Keeps each result until the end, so that the same command resumes");
  command.option("--shard", batch.shard, "K/N", "Takes every Nth job from the Kth, counted from 0");
}

void addXclbinFlag(const Subcommand &command, Options &options) {
  command.list("--xclbin", options.xclbins, "FILE", "Your build of the next kernel, for a board");
}

void addJsonFlag(const Subcommand &command, std::string &file) {
  command.option("--json", file, "FILE", "Writes the report as JSON; - is standard output");
}

void addReportFlags(const Subcommand &command, Request &request) {
  command.option("--timeout", request.options.timeout, "SECONDS", "For each path (default: 600)");
  addJsonFlag(command, request.json);
}

void addRunningFlags(const Subcommand &command, Options &options) {
  command.list("--input", options.inputFiles, "FILE",
               "The next argument, as .npy, .npz, .safetensors or raw .bin");
  command.flag("--cast", options.cast,
               "Converts tensors of another type, even where values change");
  command.option("--seed", options.seed, "N", "Seeds generated inputs (default: 0)");
  command.list("--shape", options.shapes, "ARG=2x8", "The shape of a generated argument");
  addSizeFlag(command, options);
  command.list("--range", options.ranges, "ARG=0:99", "The values of a generated argument");
  command.option("--max-steps", options.maxSteps, "N",
                 "The most scalar ops in one run of the interpreter");
  command.bytes("--max-memory", options.maxMemory,
                "The most data that the interpreter may hold (default: 8G)");
  command.flag(
      "--gpu-counts", options.showGpuCounts,
      "Counts each GPU kernel's global transactions and bank conflicts, in the interpreter");
  command.option("--compiled", options.compiledFolder, "DIR",
                 "Uses this folder from 'lockstep compile' in place of a fresh one");
}

/// Shows the report, and gives its JSON form.
static Finish present(const Request &request, const Report &report) {
  llvm::raw_ostream &os = request.json == "-" ? llvm::errs() : llvm::outs();
  printReport(report, os);
  os.flush();
  for (const std::string &error : report.errors)
    llvm::errs() << "lockstep: error: " << error << '\n';
  llvm::json::Value fields = toJson(report);
  if (!request.page.empty())
    (*fields.getAsObject())[drawingsKey] = drawingsOf(report);
  return {static_cast<int>(report.exitCode), llvm::formatv("{0}", fields)};
}

static Report describeCrash(Options options, const Crash &crash) {
  const Activity &last = crash.activity;
  Report report{.program = last.program};
  report.fail(takeProblem(makeProblem(
      ProblemKind::Internal,
      llvm::formatv("Lockstep crashed ({0}) while {1}", strsignal(crash.signal), last.doing),
      last.program)));
  if (!last.path.empty() && last.path != pipelinePath)
    options.paths = {last.path};
  reportFault(last.program, options, {}, report);
  return report;
}

static Finish serveProgram(const Request &request, size_t position,
                           llvm::function_ref<Report(llvm::StringRef, const Options &)> work) {
  const std::string &program = request.programs[position];
  Options options = request.options;
  options.drawsReport = !request.page.empty();
  if (request.programs.size() > 1 && !options.reproducerFolder.empty())
    options.reproducerFolder = joinPath(options.reproducerFolder, llvm::Twine(position));
  // Made here, so that its folder outlives a crash and is then removed.
  std::optional<OnnxImport> model;
  if (isOnnxFile(program))
    model.emplace(program, request.hasSamples);
  auto ending = supervise([&](const Announce &announce) {
    // LLVM would otherwise exit with 1, which means a finding.
    llvm::ScopedFatalErrorHandler handler([](void *, const char *reason, bool) {
      llvm::errs() << "lockstep: error: " << reason << '\n';
      std::abort();
    });
    Options watched = options;
    watched.onActivity = announce;
    announce({.program = program, .doing = "starting"});
    return present(request, model ? model->importAnd(watched, work) : work(program, watched));
  });
  auto *crash = std::get_if<Crash>(&ending);
  if (!crash)
    return std::get<Finish>(ending);
  auto describe = [&](llvm::StringRef folder, const Options &caseOptions) {
    crash->activity.program = folder;
    return describeCrash(caseOptions, *crash);
  };
  return present(request,
                 model ? model->onCase(options, describe) : describeCrash(options, *crash));
}

static llvm::Error checkJsonFile(llvm::StringRef file) {
  return file == "-"
             ? llvm::Error::success()
             : checkReplacesJson(file, "--json", "name another file, or '-' for standard output");
}

static llvm::Error checkOutputFiles(const Request &request) {
  const std::string &trace = request.options.traceFile;
  if (trace == "-" || request.options.waveformFile == "-" ||
      (!trace.empty() && trace == request.json))
    return makeProblem(ProblemKind::BadInput, "a trace or a waveform needs a file of its own");
  if (!request.page.empty() &&
      llvm::is_contained({trace, request.json, std::string("-")}, request.page))
    return makeProblem(ProblemKind::BadInput, "'--report' needs a file of its own");
  llvm::Error error = checkReplacesPage(request.page);
  return error ? std::move(error) : checkJsonFile(request.json);
}

llvm::Error writeJson(llvm::StringRef file, const llvm::json::Value &value) {
  if (llvm::Error error = checkJsonFile(file))
    return error;
  std::string text = llvm::formatv("{0:2}\n", value);
  if (file != "-")
    return writeFile(file, text);
  llvm::outs() << text;
  return llvm::Error::success();
}

int exitCodeOf(llvm::Expected<ExitCode> ending) {
  if (ending)
    return static_cast<int>(*ending);
  Report report;
  report.fail(takeProblem(ending.takeError()));
  llvm::errs() << "lockstep: error: " << report.errors.front() << '\n';
  return static_cast<int>(report.exitCode);
}

/// `texts` has each report's JSON.
static llvm::Error writeReports(const Request &request, llvm::ArrayRef<std::string> texts) {
  auto value = llvm::json::parse("[" + llvm::join(texts, ",") + "]");
  if (!value)
    return value.takeError();
  llvm::json::Array &reports = *value->getAsArray();
  llvm::Error error =
      request.page.empty() ? llvm::Error::success() : writePage(request.page, *value);
  if (request.json.empty())
    return error;
  for (llvm::json::Value &report : reports)
    report.getAsObject()->erase(drawingsKey);
  return llvm::joinErrors(std::move(error),
                          writeJson(request.json, reports.size() == 1 ? reports.front() : *value));
}

int serve(const Request &request,
          llvm::function_ref<Report(llvm::StringRef, const Options &)> work) {
  if (llvm::Error error = checkOutputFiles(request)) {
    llvm::errs() << "lockstep: error: " << llvm::toString(std::move(error)) << '\n';
    return static_cast<int>(ExitCode::BadInput);
  }
  int code = 0;
  std::vector<std::string> reports;
  for (size_t position = 0; position < request.programs.size(); ++position) {
    if (position > 0 && request.json != "-")
      llvm::outs() << '\n';
    Finish finish = serveProgram(request, position, work);
    code = std::max(code, finish.exitCode);
    reports.push_back(std::move(finish.text));
  }
  if (request.json.empty() && request.page.empty())
    return code;
  if (llvm::Error error = writeReports(request, reports)) {
    llvm::errs() << "lockstep: error: " << llvm::toString(std::move(error)) << '\n';
    code = std::max(code, static_cast<int>(ExitCode::BadInput));
  }
  return code;
}

} // namespace lockstep
