// A program with its inputs, expected outputs and options: a case folder, or a lone file.
#pragma once

#include "golden/Options.h"
#include "golden/cases/Program.h"
#include "golden/cases/TensorSources.h"
#include "semantics/interp/Interpreter.h"
#include "semantics/ir/Signature.h"
#include "semantics/ir/Tensor.h"

namespace lockstep {

/// Where a case's parts are. Finding them parses no program.
struct CaseFiles {
  std::string name; ///< As the user typed it.
  std::string program;
  NumberedFiles inputs, expected;
  Options options; ///< The user's, with the case's filling the gaps.
  /// An archive names its arrays, so `inputs` is a guess until the program has been read.
  bool needsArgumentNames = false;
};

llvm::Expected<CaseFiles> findCaseFiles(llvm::StringRef path, const Options &options);

struct Case : CaseFiles {
  mlir::OwningOpRef<mlir::ModuleOp> module;
  Signature signature;

  /// Also settles `options.entry`, so that later steps cannot change which function is meant.
  static llvm::Expected<Case> load(llvm::StringRef path, const Options &options,
                                   mlir::MLIRContext *context);
  /// The same for a program that has been read already.
  static llvm::Expected<Case> of(CaseFiles files, mlir::OwningOpRef<mlir::ModuleOp> module);

  /// One slot for each argument or output, empty where no file gives it.
  llvm::Expected<std::vector<std::optional<Tensor>>> readInputs() const;
  llvm::Expected<std::vector<std::optional<Tensor>>> readExpected() const;

  /// The entry, seed and limits, with a deadline counted from now.
  InterpreterOptions interpreterOptions() const;

  void announce(llvm::StringRef path, const llvm::Twine &doing) const;
};

} // namespace lockstep
