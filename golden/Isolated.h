// For programs that include `runIsolated` from here.
#pragma once

#include "semantics/ir/Isolated.h" // IWYU pragma: export
