// What a random program can do next. Each adds ops that read a tensor, and returns the last.
#pragma once

#include "golden/fuzz/Draft.h"

namespace lockstep::fuzz {

// Elementwise.cpp
Operand addUnary(Draft &draft, const Operand &x);
Operand addBinary(Draft &draft, const Operand &x);
Operand addMath(Draft &draft, const Operand &x);
Operand addCast(Draft &draft, const Operand &x);
/// Combines two tensors of one type.
Operand addJoin(Draft &draft, const Operand &x, const Operand &y);
/// Rescales or squashes values that have strayed, and adds fresh data to those that are worn out.
/// Adds nothing to a tensor that needs neither.
Operand keepLively(Draft &draft, const Operand &x);

// Reductions.cpp
Operand addContraction(Draft &draft, const Operand &source);
Operand addConvolution(Draft &draft, const Operand &source);
Operand addPooling(Draft &draft, const Operand &source);
Operand addReduction(Draft &draft, const Operand &x);
Operand addNormalization(Draft &draft, const Operand &x);

// Movement.cpp
Operand addReshape(Draft &draft, const Operand &x);
Operand addTranspose(Draft &draft, const Operand &x);
Operand addBroadcast(Draft &draft, const Operand &x);
Operand addConcat(Draft &draft, const Operand &x);
Operand addSlice(Draft &draft, const Operand &x);
Operand addInsertion(Draft &draft, const Operand &x);
Operand addGather(Draft &draft, const Operand &x);
Operand addPack(Draft &draft, const Operand &x);
Operand addPad(Draft &draft, const Operand &x);
Operand addPad(Draft &draft, const Operand &x, const Shape &low, const Shape &high,
               llvm::StringRef value);
/// Reshapes or broadcasts `x` until it has this rank.
Operand withRank(Draft &draft, Operand x, int64_t rank);

} // namespace lockstep::fuzz
