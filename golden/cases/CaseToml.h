// case.toml: a case's options, under their flags' names.
#pragma once

#include "golden/Options.h"

namespace lockstep {

llvm::Expected<CaseOptions> readCaseToml(llvm::StringRef path);
llvm::Error writeCaseToml(llvm::StringRef path, const CaseOptions &options);

} // namespace lockstep
