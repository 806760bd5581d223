// What a user can ask of a command, by flag or in a case.toml.
#pragma once

#include "compiler/Target.h"
#include "semantics/ir/Deadline.h"

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace lockstep {

/// The options that a case.toml may hold. None of them runs a program or loads code.
struct CaseOptions {
  std::optional<std::string> entry, pipeline, board, cpu, memory, io;
  std::optional<int64_t> dsp, fifoDepth, seed;
  std::optional<int64_t> sets;                ///< How many input sets to generate.
  std::optional<double> timeout;              ///< In seconds, for the source and for each path.
  std::optional<int64_t> maxSteps, maxMemory; ///< For one run of the interpreter.
  std::optional<bool> everyPass;
  std::optional<bool> cast; ///< Converts stored tensors even where values change.
  std::vector<std::string> paths;
  std::vector<std::string> shapes;    ///< Each `ARG=2x8`.
  std::vector<std::string> ranges;    ///< Each `ARG=0:99`.
  std::vector<std::string> passKinds; ///< Each `NAME=KIND`. The last for a name counts.
  std::optional<std::string> against; ///< A later form of the program, in place of a pipeline.
  /// Where in a case.toml `pipeline` stands. If set, it is a stranger's, and is vetted and
  /// confined.
  std::string pipelinePlace;
  std::optional<std::string> features;
  std::vector<std::string> intrinsics; ///< They bring code, so no case.toml holds them.
  std::optional<std::string> arch;
  std::optional<bool> winograd;
  Extensions extensions; ///< They bring code too.
  std::string schedule;  ///< A script can do as much, so no case.toml names one.
  int threads = 1;       ///< They change no result, so neither does it hold these two.
  bool profiles = false;
  std::vector<std::string> sizes; ///< Each `NAME=N`.
  std::optional<bool> shareLayers;

  /// Calls `visit(key, member)` with each option's name as a flag and a pointer to its member.
  template <typename Visitor>
  static void forEach(Visitor visit) {
    visit("entry", &CaseOptions::entry);
    visit("pipeline", &CaseOptions::pipeline);
    visit("pass-kind", &CaseOptions::passKinds);
    visit("against", &CaseOptions::against);
    visit("path", &CaseOptions::paths);
    visit("board", &CaseOptions::board);
    visit("cpu", &CaseOptions::cpu);
    visit("features", &CaseOptions::features);
    visit("arch", &CaseOptions::arch);
    visit("winograd", &CaseOptions::winograd);
    visit("dsp", &CaseOptions::dsp);
    visit("fifo-depth", &CaseOptions::fifoDepth);
    visit("memory", &CaseOptions::memory);
    visit("io", &CaseOptions::io);
    visit("share-layers", &CaseOptions::shareLayers);
    visit("size", &CaseOptions::sizes);
    visit("seed", &CaseOptions::seed);
    visit("sets", &CaseOptions::sets);
    visit("shape", &CaseOptions::shapes);
    visit("range", &CaseOptions::ranges);
    visit("timeout", &CaseOptions::timeout);
    visit("max-steps", &CaseOptions::maxSteps);
    visit("cast", &CaseOptions::cast);
    visit("every-pass", &CaseOptions::everyPass);
  }

  /// Takes from `fallback` each option that is not set here.
  void fillFrom(CaseOptions fallback);
  /// Refuses numbers out of range. `place` is the file that they came from, if any.
  llvm::Error validate(llvm::StringRef place) const;

  CompileOptions forCompiler() const;
  double timeoutSeconds() const;
  /// The moment at which `share` of the timeout will have passed, counted from now.
  Deadline deadline(double share = 1) const;
};

/// What a command is busy with.
struct Activity {
  std::string program;
  std::string path;  ///< Empty for the source.
  std::string doing; ///< Such as `building`.
};

struct Options : CaseOptions {
  std::vector<std::string> inputFiles, expectedFiles;
  std::string outputFolder;
  std::string reproducerFolder;
  std::string compiledFolder; ///< Used in place of a freshly compiled folder.
  std::vector<std::string> passPlugins, dialectPlugins;
  std::string optTool; ///< Runs each pass of the pipeline, and loads the plugins.
  std::string log;     ///< Another compiler's IR dumps, in place of a pipeline.
  int repeat = 1;
  bool savesReproducer = false; ///< In a new temporary folder, if none is named.
  bool keep = false;
  bool showOverflows = false;
  /// While a comparison takes no longer than this, one is made after every pass.
  double cheapSeconds = 1;

  std::function<void(const Activity &)> onActivity = [](const Activity &) {};
  /// Lets a host program bring its own targets.
  std::function<const Target *(llvm::StringRef)> targetNamed = findTarget;

  std::string waveformFile; ///< Of a simulation's first run.
  std::string traceFile;    ///< Of an estimate, for Perfetto.
  bool synthesize = false;  ///< Whether an estimate runs Yosys too.
  bool showGpuCounts = false;
  bool drawsReport = false; ///< Whether a report gets its `drawings`.

  std::string bundleFolder; ///< A check writes a bundle there, in place of running the code.
  std::vector<std::string> xclbins; ///< For a bundle or a device: each kernel's device binary.
  std::string device;               ///< `ssh://HOST`, where a check runs the code.
  std::string resultFolder;         ///< A bundle that has been run, whose outputs a check takes.
  std::string intermediatesFolder;  ///< Gets each op's value on a device that disagrees.
};

} // namespace lockstep
