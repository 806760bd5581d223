// Lets a command take an ONNX model where it takes a program.
#pragma once

#include "golden/Options.h"
#include "golden/report/Report.h"
#include "semantics/ir/Files.h"
#include "tools/Flags.h"

namespace lockstep {

/// `--shape` and `--input`, for a command that runs nothing and so has them only for a model.
void addImportingFlags(const Subcommand &command, Options &options);

bool isOnnxFile(llvm::StringRef program);

/// A model, and the temporary case folder that it becomes.
class OnnxImport {
public:
  using Work = llvm::function_ref<Report(llvm::StringRef, const Options &)>;

  /// With `hasSamples`, each input file holds the inputs of many runs, and the work gets it too.
  explicit OnnxImport(llvm::StringRef model, bool hasSamples = false);

  /// Imports the model with the inputs that `options` give or steer, and does `work` on the case.
  Report importAnd(const Options &options, Work work) const;
  /// Does `work` on the case as it stands. The report names the model, and not the folder.
  Report onCase(Options options, Work work) const;

private:
  /// Gives the importer's notes.
  llvm::Expected<std::vector<std::string>> import(const Options &options) const;
  void rename(std::string &text) const;

  std::string model;
  bool hasSamples;
  std::optional<ScratchFolder> folder;
};

} // namespace lockstep
