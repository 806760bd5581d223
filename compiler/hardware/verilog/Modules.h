// The generated SystemVerilog modules.
#pragma once

#include "compiler/hardware/verilog/Design.h"

#include <map>

namespace lockstep::hardware {

/// From a path within the compiled folder to the file's text.
using FileTexts = std::map<std::string, std::string>;

inline constexpr llvm::StringLiteral benchModule = "lockstep_bench";

/// Adds a task's module, and the contents of its ROMs.
llvm::Error addTaskModule(const Design &design, const Task &task, FileTexts &files);

/// The tasks and the channels between them.
std::string topModule(const Design &design, const Board &board);

/// The top modules between models of their memory ports, each started when the one before is done.
std::string testBench(const System &system);

} // namespace lockstep::hardware
