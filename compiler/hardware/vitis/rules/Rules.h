// The vendor's rules, by what they are about. docs/vitis.md lists them under the same labels.
#pragma once

#include "compiler/hardware/vitis/rules/Source.h"

namespace lockstep::hardware::vitis {

struct Violation {
  std::string place;
  std::string message;
};

class Violations {
public:
  void add(const Token &where, llvm::StringRef rule, const llvm::Twine &message) {
    all.push_back({where.place(), (message + " [" + rule + "]").str()});
  }

  std::vector<Violation> all;
};

/// What a function does to one of its parameters, itself or through the functions that it calls.
struct Use {
  static Use of(const Source &source, const Function &function, llvm::StringRef parameter);

  bool reads = false;
  bool writes = false;
};

/// The `interface` pragma of that mode on a kernel's argument.
std::optional<Pragma> interfaceOf(const Function &kernel, llvm::StringRef argument,
                                  llvm::StringRef mode);

void checkDataflow(const Source &source, Violations &found);
void checkWidths(const Source &source, Violations &found);
void checkPragmas(const Source &source, Violations &found);

/// Holds all the connectivity files against the kernels that `sources` define.
llvm::Error checkLinks(llvm::ArrayRef<std::string> paths, llvm::ArrayRef<const Source *> sources,
                       Violations &found);

} // namespace lockstep::hardware::vitis
