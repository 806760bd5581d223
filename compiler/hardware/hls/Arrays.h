// On-chip memories as C arrays, with their pragmas.
#pragma once

#include "compiler/cxx/Code.h"
#include "compiler/cxx/Expression.h"
#include "compiler/hardware/verilog/Modules.h"

namespace lockstep::hardware::hls {

/// Dimensions of one element are left out, unless there is no other.
struct ArrayShape {
  llvm::SmallVector<int64_t> extents;

  std::string declarator() const;
  /// There is an index for each of `extents`.
  std::string subscript(llvm::ArrayRef<cxx::Expression> indices) const;
  /// Lets so many consecutive elements along each dimension be reached at once.
  void partition(cxx::Code &code, llvm::StringRef variable, llvm::ArrayRef<int64_t> factors) const;
};

/// Those of a buffer's or a ROM's directive, or else ones.
llvm::SmallVector<int64_t> partitionFactors(mlir::Operation *memory);

/// `type` is the vendor's word, such as `fifo`. Writes nothing if `memory` has no directive.
void bindStorage(cxx::Code &code, llvm::StringRef variable, llvm::StringRef type,
                 mlir::Operation *memory);

/// Declares a constant global as a ROM. Long contents go to a file of their own, whose name starts
/// with `fileStem`.
llvm::Error declareRom(cxx::Code &code, llvm::StringRef variable, mlir::memref::GetGlobalOp table,
                       llvm::StringRef fileStem, FileTexts &files);

/// The value of one of a ROM's entries.
cxx::Expression fromRom(mlir::Type element, const cxx::Expression &entry);

} // namespace lockstep::hardware::hls
