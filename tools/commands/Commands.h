// The subcommands of `lockstep`. docs/commands.md describes them. Flags are laid over `defaults`.
#pragma once

#include "tools/Request.h"

namespace lockstep {

void addRun(const Subcommand &root, const Options &defaults);
void addCheck(const Subcommand &root, const Options &defaults);
void addCompile(const Subcommand &root, const Options &defaults);
void addBundle(const Subcommand &root, const Options &defaults);
void addEstimate(const Subcommand &root, const Options &defaults);
void addSweep(const Subcommand &root, const Options &defaults);
void addTune(const Subcommand &root, const Options &defaults);
void addQuantize(const Subcommand &root, const Options &defaults);
void addReduce(const Subcommand &root, const Options &defaults);
void addGolden(const Subcommand &root, const Options &defaults);
void addFuzz(const Subcommand &root, const Options &defaults);
void addDoctor(const Subcommand &root, const Options &defaults);

} // namespace lockstep
