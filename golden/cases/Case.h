// A program with its inputs, expected outputs and options: a case folder, or a lone file.
#pragma once

#include "golden/Options.h"
#include "semantics/interp/Interpreter.h"
#include "semantics/ir/Signature.h"
#include "semantics/ir/Tensor.h"

#include <map>

namespace lockstep {

/// Files by the position of their argument or output.
using NumberedFiles = std::map<size_t, std::string>;

/// Where a case's parts are. Finding them parses no program.
struct CaseFiles {
  std::string name; ///< As the user typed it.
  std::string program;
  NumberedFiles inputs, expected;
  Options options; ///< The user's, with the case's filling the gaps.
};

llvm::Expected<CaseFiles> findCaseFiles(llvm::StringRef path, const Options &options);

/// The `PREFIX_N.npy` and `PREFIX_N.bin` files of a folder.
llvm::Expected<NumberedFiles> findNumberedFiles(llvm::StringRef folder, llvm::StringRef prefix);

/// Parses and verifies MLIR text or bytecode.
llvm::Expected<mlir::OwningOpRef<mlir::ModuleOp>> loadProgram(llvm::StringRef path,
                                                              mlir::MLIRContext *context);

struct Case : CaseFiles {
  mlir::OwningOpRef<mlir::ModuleOp> module;
  Signature signature;

  /// Also settles `options.entry`, so that later steps cannot change which function is meant.
  static llvm::Expected<Case> load(llvm::StringRef path, const Options &options,
                                   mlir::MLIRContext *context);

  /// One slot for each argument or output, empty where no file gives it.
  llvm::Expected<std::vector<std::optional<Tensor>>> readInputs() const;
  llvm::Expected<std::vector<std::optional<Tensor>>> readExpected() const;

  /// The entry, seed and limits, with a deadline counted from now.
  InterpreterOptions interpreterOptions() const;

  void announce(llvm::StringRef path, const llvm::Twine &doing, llvm::StringRef pass = {}) const;
};

} // namespace lockstep
