// case.toml: a case's options, under their flags' names.
#pragma once

#include "golden/Options.h"

namespace lockstep {

llvm::Expected<CaseOptions> readCaseToml(llvm::StringRef path);
/// `heading` is a comment, with its newline.
llvm::Error writeCaseToml(llvm::StringRef path, llvm::StringRef heading,
                          const CaseOptions &options);

} // namespace lockstep
