// A user's pass pipeline as a list of steps.
#pragma once

#include "compiler/Target.h"

namespace lockstep {

/// Takes `mlir-opt` syntax and gives a step for each pass, nested as it was. Each is taken to
/// reorder.
llvm::Expected<std::vector<Step>> splitPipeline(llvm::StringRef pipeline);

/// The position of the first of `characters` outside brackets and quotes, or the text's size.
size_t findUnnested(llvm::StringRef text, llvm::StringRef characters);

/// One line from MLIR's `complaint` about the step's text.
std::string describeBadPass(const Step &step, llvm::StringRef complaint);

} // namespace lockstep
