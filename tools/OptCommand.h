// The `lockstep-opt` command: mlir-opt with Lockstep's dialects and passes.
#pragma once

namespace lockstep {

int runOptCommand(int argc, char **argv);

} // namespace lockstep
