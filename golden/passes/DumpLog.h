// Finds the IR in what `--mlir-print-ir-after-all` and its kin write.
#pragma once

#include "golden/passes/FormReader.h"

namespace lockstep {

struct Dump {
  enum Moment : uint8_t {
    Before,
    After,
    End, ///< The compiler's own output, which follows the last dump.
  };

  Moment moment = After;
  std::string pass;
  bool failed = false;
  TextPlace place;    ///< Of the line below the header.
  std::string text;   ///< One op, with its aliases and resources. It keeps the log's lines.
  std::string op;     ///< Such as `func.func`.
  std::string symbol; ///< The op's name, if it has one.

  bool isModule() const { return op == "builtin.module"; }
};

struct DumpLog {
  std::vector<Dump> dumps;
  std::string remarks; ///< Every other line: diagnostics, mostly.
  std::string crash;   ///< Where LLVM's report of a crash begins, if the log ends in one.

  /// Adds the dumps that `text`, the contents of `file`, holds.
  void scan(llvm::StringRef text, llvm::StringRef file);
  /// `path` is a file, or a folder from `--mlir-print-ir-tree-dir`.
  static llvm::Expected<DumpLog> read(llvm::StringRef path);
};

} // namespace lockstep
