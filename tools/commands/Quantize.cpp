#include "golden/quantize/Quantize.h"
#include "tools/commands/Commands.h"

namespace lockstep {

namespace {

struct QuantizeFlags {
  quantize::Scheme scheme;
  std::string activations = "static";
  std::optional<int64_t> groupSize;
  std::optional<double> percentile;
};

} // namespace

static Report run(llvm::StringRef program, const Options &options, QuantizeFlags flags) {
  constexpr int64_t defaultGroupSize = 64;
  quantize::Scheme &scheme = flags.scheme;
  scheme.isPerToken = flags.activations == "per-token" || flags.activations == "per_token";
  scheme.groupSize = flags.groupSize.value_or(scheme.weightBits == 4 ? defaultGroupSize : 0);
  if (scheme.isPerToken || flags.activations == "static")
    return quantizeProgram(program, options, scheme, flags.percentile.value_or(100));
  Report report{.program = program.str()};
  report.fail(takeProblem(
      makeProblem(ProblemKind::BadInput,
                  "activations are 'static' or 'per-token', not '" + flags.activations + "'")));
  return report;
}

void addQuantize(const Subcommand &root, const Options &defaults) {
  auto request = std::make_shared<Request>(defaults);
  auto flags = std::make_shared<QuantizeFlags>();
  Options &options = request->options;
  Subcommand command = root.add("quantize", "Makes an integer program of a float one");
  command.single("PROGRAM", request->programs, "",
                 "A case folder, an ONNX model, or linalg on tensors", Presence::Required);
  command.option("-o,--output", options.outputFolder, "DIR", "The quantized case",
                 Presence::Required);
  command.list("--calibration", options.inputFiles, "FILE",
               "Samples of the next argument (default: the case's inputs)");
  request->hasSamples = true;
  command.list("--shape", options.shapes, "ARG=2x8", "The shape of an ONNX model's input");
  command.option("--activations", flags->activations, "static|per-token",
                 "Scales from calibration, or found at run time (default: static)");
  command.option("--weight-bits", flags->scheme.weightBits, 4, 8, "8 or 4 (default: 8)");
  command.option("--group-size", flags->groupSize, "N",
                 "Weights to a scale, or 0 for a channel (default: 64 with 4 bits, else 0)");
  command.list("--exclude", flags->scheme.exclude, "LAYER",
               "A name or pattern of layers to keep float, or 16-bit if static");
  command.list("--half", flags->scheme.half, "LAYER", "The same, with f16 weights; per-token only");
  command.option("--percentile", flags->percentile, "P",
                 "Clips static 8-bit ranges to this share of the values (default: 100)");
  command.option("--entry", options.entry, "NAME",
                 "The function to take (default: main, or the only public one)");
  command.bytes("--max-memory", options.maxMemory,
                "The most data that the interpreter may hold (default: 8G)");
  addReportFlags(command, *request);
  command.onRun([request, flags] {
    return serve(*request, [&](llvm::StringRef program, const Options &given) {
      return run(program, given, *flags);
    });
  });
}

} // namespace lockstep
