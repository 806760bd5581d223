// An array as a file describes it, before its values are read.
#pragma once

#include "semantics/ir/Problem.h"
#include "semantics/ir/Tensor.h"

#include "llvm/ADT/APFloat.h"

#include <functional>

namespace lockstep {

struct StoredType {
  char kind = 'V'; ///< NumPy's letter: b, i, u, f, or V for a raw record.
  int64_t width = 0;
  const llvm::fltSemantics *semantics = nullptr; ///< Of a float.
  std::string name;

  static StoredType numpy(char kind, int64_t width);
  /// How .npy holds an element of this type.
  static StoredType of(mlir::Type element);
};

/// It points into the file's contents, which must outlive it.
struct StoredArray {
  std::string name; ///< Within an archive.
  StoredType type;
  llvm::SmallVector<int64_t> shape;
  bool bigEndian = false;
  bool fortranOrder = false;
  uint64_t headerBytes = 0; ///< What stands before the values in `contents`.
  uint64_t valueBytes = 0;  ///< What the file claims to hold.
  /// The header and the values. `storage` holds them if they had to be unpacked.
  std::function<llvm::Expected<llvm::StringRef>(std::string &storage)> contents;
};

inline constexpr llvm::StringLiteral npyMagic = "\x93NUMPY";

/// Python's spelling of a tuple.
std::string numpyShape(llvm::ArrayRef<int64_t> shape);

/// `start` is the beginning of a .npy file of `size` bytes. Leaves `contents` unset.
llvm::Expected<StoredArray> parseNpyHeader(llvm::StringRef start, uint64_t size,
                                           llvm::StringRef path);
std::string npyHeader(const StoredType &type, llvm::ArrayRef<int64_t> shape);

/// In the order of the file.
llvm::Expected<std::vector<StoredArray>> parseNpz(llvm::StringRef file, llvm::StringRef path);

/// Sorted by name: the format keeps no order.
llvm::Expected<std::vector<StoredArray>> parseSafetensors(llvm::StringRef file,
                                                          llvm::StringRef path);
/// For a file that holds these arrays, in this order.
std::string safetensorsHeader(llvm::ArrayRef<StoredArray> arrays);
/// A type that the format lacks is stored as its bits, in an unsigned integer.
StoredType safetensorsTypeOf(mlir::Type element);

/// Whether values of this type can become elements at all.
bool isConvertible(const StoredType &type, mlir::Type element);

/// Fills `tensor`. Without `cast`, refuses a value that would change.
llvm::Error convertValues(const StoredArray &array, llvm::StringRef values, bool cast,
                          llvm::StringRef path, Tensor &tensor);

} // namespace lockstep
