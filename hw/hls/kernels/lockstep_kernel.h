// What every kernel includes: the vendor's types, and arithmetic that means what the IR meant.
#pragma once

#include <hls_stream.h>
#include <hls_streamofblocks.h>
#include <hls_vector.h>

#include "lockstep_floats.h"
#include "lockstep_integers.h"

// Two marks tell Lockstep's simulation where a task and an iteration of its pipeline begin. Its own
// hls_stream.h defines them. To any other tool they are nothing.
#ifndef LOCKSTEP_TASK
#define LOCKSTEP_TASK
#define LOCKSTEP_ITERATION
#endif
