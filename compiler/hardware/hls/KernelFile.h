// A kernel's source and header: a function for each task, and the dataflow region that calls them.
#pragma once

#include "compiler/hardware/hls/Wiring.h"

namespace lockstep::hardware::hls {

/// Within the compiled folder.
std::string sourcePath(const Design &design);

llvm::Error addKernelFiles(const Wiring &wiring, const Board &board, FileTexts &files);

} // namespace lockstep::hardware::hls
