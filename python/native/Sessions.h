// What the binding keeps between calls. Tensors come and go as files.
#pragma once

#include "golden/cases/Case.h"
#include "sim/Runner.h"

#include <map>

namespace lockstep::python {

using Files = llvm::ArrayRef<std::string>;

/// Runs `pipeline`, if there is one, on the program in the file `source`, and writes the result to
/// `destination`, if there is one. Gives the text of each named transform sequence in the result.
llvm::Expected<std::map<std::string, std::string>>
rewriteProgram(llvm::StringRef source, llvm::StringRef pipeline, llvm::StringRef destination);

class OpenCase {
public:
  static llvm::Expected<OpenCase> load(llvm::StringRef program, const Options &options);

  const Signature &signature() const { return source.signature; }
  /// The scales of an integer-only program as JSON, which is null for any other.
  llvm::Expected<std::string> quantization() const;
  /// Writes the case's own tensors, in the program's types, as `input_N.npy` and `output_N.npy`.
  llvm::Error saveTensors(llvm::StringRef folder) const;
  /// Writes `output_N.npy`.
  llvm::Error interpret(Files inputs, bool cast, llvm::StringRef folder) const;

private:
  std::unique_ptr<mlir::MLIRContext> context;
  Case source;
};

/// A folder from `compile`, built by its path's runner.
class OpenFolder {
public:
  static llvm::Expected<OpenFolder> load(llvm::StringRef folder);

  /// Writes `output_N.npy`, and gives the cycles if the path has a clock.
  llvm::Expected<std::optional<int64_t>> run(Files inputs, bool cast, llvm::StringRef folder);

private:
  std::unique_ptr<mlir::MLIRContext> context;
  llvm::SmallVector<mlir::RankedTensorType> inputTypes;
  std::unique_ptr<Executable> executable;
};

} // namespace lockstep::python
