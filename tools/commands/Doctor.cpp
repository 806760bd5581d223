#include "golden/Commands.h"
#include "golden/judge/Backend.h"
#include "semantics/ir/Isolated.h"
#include "semantics/ir/Json.h"
#include "tools/Python.h"
#include "tools/commands/Commands.h"

#include "llvm/Config/llvm-config.h"

using llvm::StringRef;

namespace lockstep {

namespace json = llvm::json;

/// Small, and integer, so that every path takes it.
static constexpr StringRef probeProgram = R"(
func.func @main(%a: tensor<4xi32>, %b: tensor<4xi32>) -> tensor<4xi32> {
  %empty = tensor.empty() : tensor<4xi32>
  %sum = linalg.add ins(%a, %b : tensor<4xi32>, tensor<4xi32>)
                    outs(%empty : tensor<4xi32>) -> tensor<4xi32>
  return %sum : tensor<4xi32>
}
)";

namespace {

struct DoctorRequest : Request {
  std::vector<std::string> parts;
};

struct Health {
  std::string status; ///< `works`, `unavailable` or `broken`.
  std::string detail; ///< How it ran, or else what is wrong and what to install.

  static Health of(llvm::Error error) {
    Problem problem = takeProblem(std::move(error));
    return {problem.kind == ProblemKind::Unavailable ? "unavailable" : "broken", problem.message};
  }
  /// A probe's answer is a line with the status and a colon, after whatever else it printed.
  static Health read(StringRef output) {
    auto lines = llvm::to_vector(llvm::split(output, '\n'));
    for (StringRef line : llvm::reverse(lines))
      if (auto [status, detail] = line.split(": ");
          llvm::is_contained({"works", "unavailable", "broken"}, status))
        return {status.str(), detail.str()};
    output = output.trim();
    return {"broken", output.substr(output.rfind('\n') + 1).str()};
  }
};

} // namespace

static constexpr std::array<StringRef, 3> pythonParts = {"python", "torch", "onnx"};

static std::string checkProbe(StringRef program, StringRef path, Options options) {
  options.paths = {path.str()};
  options.sets = 1;
  Report report = checkProgram(program, options);
  if (report.exitCode == ExitCode::Done)
    return llvm::formatv("works: {0}", nameOf(*report.paths.back().ran));
  std::string reason = report.reason;
  std::ranges::replace(reason, '\n', ' ');
  StringRef cause = reason;
  cause.consume_front((path + ": ").str());
  return ((report.exitCode == ExitCode::Unavailable ? "unavailable: " : "broken: ") + cause).str();
}

static Health probePath(StringRef path, Options options) {
  auto scratch = ScratchFolder::create();
  if (!scratch)
    return Health::of(scratch.takeError());
  std::string program = joinPath(scratch->path(), "probe.mlir");
  options.reproducerFolder = joinPath(scratch->path(), "found");
  if (llvm::Error error = writeFile(program, probeProgram))
    return Health::of(std::move(error));
  auto answer = runIsolated([&] { return checkProbe(program, path, options); }, {});
  return answer ? Health::read(*answer) : Health::of(answer.takeError());
}

static Health probePython(StringRef part, const Options &options) {
  auto command = pythonCommand("_lockstep.probes", {part.str()});
  if (!command)
    return Health::of(command.takeError());
  command->deadline = options.deadline();
  auto result = runCommand(*command);
  if (!result)
    return Health::of(result.takeError());
  if (StringRef(result->output).contains("No module named '_lockstep'"))
    return {"unavailable", command->arguments.front() +
                               " has no lockstep package; run 'pip install .' in Lockstep's "
                               "source, or name another Python in LOCKSTEP_PYTHON"};
  return Health::read(result->output);
}

static llvm::Expected<ExitCode> examine(const DoctorRequest &request) {
  auto known = llvm::to_vector(pathNames());
  llvm::append_range(known, pythonParts);
  for (const std::string &part : request.parts)
    if (!llvm::is_contained(known, part))
      return makeProblem(ProblemKind::BadInput, "there is no part '" + part + "'; the parts are " +
                                                    llvm::join(known, ", "));
  if (llvm::Error error = request.options.validate({}))
    return error;

  llvm::raw_ostream &os = request.json == "-" ? llvm::errs() : llvm::outs();
  os << "lockstep " LOCKSTEP_VERSION " (MLIR " LLVM_VERSION_STRING ")\n";
  ExitCode code = ExitCode::Done;
  json::Object parts;
  for (StringRef part : known) {
    bool isNamed = llvm::is_contained(request.parts, part);
    if (!isNamed && !request.parts.empty())
      continue;
    os.flush();
    Health health = llvm::is_contained(pythonParts, part) ? probePython(part, request.options)
                                                          : probePath(part, request.options);
    os << llvm::formatv("  {0,-8} {1,-12} {2}\n", part, health.status, health.detail);
    if (health.status == "broken")
      code = std::max(code, ExitCode::Finding);
    if (health.status == "unavailable" && isNamed)
      code = ExitCode::Unavailable;
    parts[part] = json::Object{{"status", health.status}, {"detail", asJsonText(health.detail)}};
  }
  json::Object fields{{"format", 1},
                      {"version", LOCKSTEP_VERSION},
                      {"mlir", LLVM_VERSION_STRING},
                      {"parts", std::move(parts)}};
  if (!request.json.empty())
    if (llvm::Error error = writeJson(request.json, std::move(fields)))
      return error;
  return code;
}

void addDoctor(const Subcommand &root, const Options &defaults) {
  auto request = std::make_shared<DoctorRequest>(Request{defaults});
  Subcommand command =
      root.add("doctor", "Tries each path and importer, and says what to install for the rest");
  command.list("PART", request->parts, "", "A path, python, torch or onnx (default: all)");
  addReportFlags(command, *request);
  command.onRun([request] { return exitCodeOf(examine(*request)); });
}

} // namespace lockstep
