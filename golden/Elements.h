// A tensor's elements as numbers and as text.
#pragma once

#include "semantics/ir/Tensor.h"

#include "llvm/ADT/APFloat.h"

namespace lockstep {

/// Of a float type.
const llvm::fltSemantics &semanticsOf(mlir::Type type);

bool holdsFloats(const Tensor &tensor);

/// The element of a float tensor, rounded to a double if its type is wider.
double floatAt(const Tensor &tensor, int64_t position);

/// What each bit pattern of f16 or bf16 stands for.
llvm::ArrayRef<float> valuesOfHalfFloat(mlir::Type type);

/// Every element as a double. Integers read as `elementText` reads them.
std::vector<double> numbersOf(const Tensor &tensor);

/// A float tensor, rounded to nearest.
Tensor tensorOf(mlir::RankedTensorType type, llvm::ArrayRef<double> numbers);

/// The mean magnitude of the finite numbers.
double typicalMagnitude(llvm::ArrayRef<double> numbers);

/// Each number's magnitude, or the typical one if that is more: a number may cancel to nearly
/// nothing.
std::vector<double> scalesOf(llvm::ArrayRef<double> numbers);

/// Rounds to nearest.
void setFloat(Tensor &tensor, int64_t position, double value);

/// Enough digits to tell the element from its neighbours. Signless integers read as signed.
std::string elementText(const Tensor &tensor, int64_t position);

/// The indices of a row-major position.
std::vector<int64_t> indicesOf(const Tensor &tensor, int64_t position);

} // namespace lockstep
