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

/// The top module behind a control block and the buses of its ports.
std::string axiModule(const Design &design);

/// The AXI modules between models of memory and a host, which starts each when the last is done.
std::string testBench(const System &system);

// What these modules share. Wires end in `_w`, and instances start with their kind, so that no two
// names can meet.

llvm::SmallVector<Pin> allPins(const Channel &channel);
/// A pin's name on a task, and on the top module if its channel is a port.
std::string portName(const Channel &channel, const Pin &pin);
std::string wireName(const Channel &channel, const Pin &pin);
/// The parameter, after a comma, that tells synthesis what kind of memory a channel's cell has.
std::string styleParameter(const Channel &channel);
std::string taskInstance(const Task &task);
std::string instantiate(const llvm::Twine &cell, const llvm::Twine &name,
                        llvm::ArrayRef<std::string> pins);
/// The channel's wires and its cell, which has a pin for each role besides `pins`.
std::string instantiateChannel(const std::string &cell, const Channel &channel,
                               llvm::SmallVector<std::string> pins);

} // namespace lockstep::hardware
