// How a later form of the entry takes the source's inputs and gives its outputs.
#pragma once

#include "golden/judge/Reference.h"

namespace lockstep {

class Convention {
public:
  /// That of the source itself.
  static Convention of(mlir::FunctionOpInterface source);

  /// That of `entry`, which is a later form of this one's entry. Fails as `Unsupported` if it is
  /// not plain which argument and which result became which.
  llvm::Expected<Convention> follow(mlir::FunctionOpInterface entry) const;

  /// `module` holds the entry. `sets` give the shapes of results that have become arguments.
  Form formOf(mlir::ModuleOp module, llvm::ArrayRef<InputSet> sets) const;

private:
  /// What is passed as an argument.
  struct Argument {
    enum Kind : uint8_t { Input, BufferForOutput };
    Kind kind;
    size_t position; ///< Among the source's inputs or outputs.
  };
  /// Where one of the source's outputs is found.
  struct Place {
    enum Kind : uint8_t { Result, Argument, UntouchedInput };
    Kind kind;
    size_t position;
  };

  /// These two are false if they lose track.
  bool followResults(mlir::FunctionType later, size_t addedArguments);
  bool followArguments(mlir::FunctionOpInterface entry, mlir::FunctionType later);
  llvm::Expected<std::vector<Tensor>> run(mlir::ModuleOp variant, llvm::ArrayRef<Tensor> inputs,
                                          InterpreterOptions options,
                                          llvm::ArrayRef<InputSet> sets) const;

  mlir::FunctionOpInterface function; ///< The latest entry whose arguments are those of `type`.
  mlir::FunctionType type;
  llvm::SmallVector<Argument> arguments;
  llvm::SmallVector<Place> outputs;
  bool isLlvm = false; ///< The entry has become an `llvm.func`, and `type` is what it stands for.
};

} // namespace lockstep
