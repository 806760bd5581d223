// What makes a compiled folder a Vitis project. docs/vitis.md describes it.
#pragma once

#include "compiler/hardware/verilog/Design.h"
#include "semantics/ir/Board.h"
#include "semantics/ir/Manifest.h"

namespace lockstep::hardware {

/// Adds the connectivity, the packed weights, the host program and the Makefile to `folder`, and
/// the field `vitis` to `manifest`. That is of target `hls` or `rtl`, and lists the kernels and the
/// steps already. If Vitis cannot link the design, the field and the Makefile say why.
llvm::Error writeVitisProject(const System &system, const Board &board, Manifest &manifest,
                              llvm::StringRef folder);

} // namespace lockstep::hardware
