// The logic and the registers of one scheduled task.
#pragma once

#include "compiler/hardware/resources/Usage.h"

namespace lockstep::hardware {

Resources pipelineCost(dataflow::PipelineOp pipeline, const Board &board, Rates rates);

} // namespace lockstep::hardware
