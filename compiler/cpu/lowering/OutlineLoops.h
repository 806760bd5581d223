// Which functions `lockstep-outline-loops` is for.
#pragma once

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace lockstep::cpu {

/// Whether its body has so many linalg ops and loops that they had best be functions.
bool isLong(mlir::FunctionOpInterface function);

} // namespace lockstep::cpu
