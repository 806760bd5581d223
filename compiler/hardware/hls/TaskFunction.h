// A scheduled task as a C++ function: its loop nest, around one pipelined body.
#pragma once

#include "compiler/hardware/hls/Wiring.h"

namespace lockstep::hardware::hls {

/// Also adds the files with the contents of its ROMs.
llvm::Error writeTaskFunction(const Wiring &wiring, const Task &task, cxx::Code &code,
                              FileTexts &files);

/// What the top function calls it with.
std::vector<std::string> argumentsOf(const Wiring &wiring, const Task &task);

} // namespace lockstep::hardware::hls
