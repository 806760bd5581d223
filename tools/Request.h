// What the commands that work on programs share: their flags, and a process for each program.
#pragma once

#include "golden/batch/Batch.h"
#include "golden/report/Report.h"
#include "tools/Flags.h"

namespace lockstep {

struct Request {
  Options options;
  std::vector<std::string> programs;
  std::string json;        ///< A file, `-` for standard output, or empty.
  std::string page;        ///< The HTML report's file, or empty.
  bool hasSamples = false; ///< Whether each input file holds the inputs of many runs.
};

inline constexpr const char *programHelp =
    "A case folder, an ONNX model, or an MLIR file at any level";

/// `--entry`, and the flags that shape what is compiled.
void addCompilingFlags(const Subcommand &command, Options &options);
void addIntrinsicsFlag(const Subcommand &command, Options &options);
void addThreadsFlag(const Subcommand &command, Options &options);
void addJsonFlag(const Subcommand &command, std::string &file);
/// `--json` and `--timeout`.
void addReportFlags(const Subcommand &command, Request &request);
/// The flags that give or steer inputs, and the interpreter's limits.
void addRunningFlags(const Subcommand &command, Options &options);
void addSizeFlag(const Subcommand &command, Options &options);
void addWaveformFlag(const Subcommand &command, Options &options);
void addPageFlag(const Subcommand &command, Request &request);
void addJobsFlag(const Subcommand &command, BatchOptions &batch);
/// `--jobs`, `--journal` and `--shard`.
void addBatchFlags(const Subcommand &command, BatchOptions &batch);
void addXclbinFlag(const Subcommand &command, Options &options);

/// Does `work` on each program in a process of its own, so that one crash costs one report. Shows
/// the reports, writes their JSON and gives the exit code.
int serve(const Request &request,
          llvm::function_ref<Report(llvm::StringRef, const Options &)> work);

/// Shows the failure, if there is one, and gives the code that it calls for.
int exitCodeOf(llvm::Expected<ExitCode> ending);

/// `file` may be `-`.
llvm::Error writeJson(llvm::StringRef file, const llvm::json::Value &value);

} // namespace lockstep
