// Tensors in files: NumPy's if the name ends in `.npy`, and else raw little-endian values.
#pragma once

#include "tensor.h"

namespace lockstep {

/// Packs the file's values into `tensor`. Integers of another width are taken if they all fit.
void readTensor(const std::string &path, Tensor &tensor);

/// Reads bytes that are packed already.
void readPacked(const std::string &path, size_t offset, Tensor &tensor);

void writeTensor(const std::string &path, const Tensor &tensor);

} // namespace lockstep
