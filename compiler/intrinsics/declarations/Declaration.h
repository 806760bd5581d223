// One instruction of a user's. docs/intrinsics.md gives the syntax.
#pragma once

#include "compiler/intrinsics/formulas/Formula.h"
#include "semantics/ir/Resources.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace lockstep::intrinsics {

struct Declaration;

/// What is asked of one argument of a meaning.
struct Operand {
  mlir::Type type;               ///< As the meaning has it: a tensor or a scalar.
  mlir::Type carrier;            ///< As the implementation has it: a vector, memref or scalar.
  int64_t alignment = 1;         ///< In bytes.
  std::optional<Interval> range; ///< Of an integer scalar.
  const Declaration *load = nullptr;
};

/// A value that the program supplies: an argument of the meaning, or of the load of one.
struct Input {
  mlir::Value value; ///< As the formula reads it.
  unsigned operand;  ///< Of the meaning.
  const Operand *demands;
};

struct Declaration {
  enum Kind : uint8_t {
    None,   ///< The meaning stands in.
    Ir,     ///< A function with a body, which may hold LLVM intrinsics and inline assembly.
    C,      ///< A function without a body, defined in `sources` under its own name.
    Module, ///< The same, as a SystemVerilog module.
    Linked, ///< The same, in a linked LLVM module or from a call builder.
  };

  std::string name;
  mlir::func::FuncOp meaning;        ///< As it was written, with its helpers inlined.
  mlir::func::FuncOp generalized;    ///< The same in `linalg.generic`.
  mlir::func::FuncOp implementation; ///< Null for `None`. Its helpers are inlined too.
  Kind kind = None;
  std::vector<std::string> sources; ///< Absolute paths.
  std::vector<std::string> flags;   ///< For the C compiler.
  int64_t latency = 0;              ///< Of a module, in cycles.
  Resources cost;                   ///< Of one copy of a module.

  std::vector<std::string> targets;  ///< The paths that have it. Empty if it does not say.
  std::vector<std::string> features; ///< That a processor needs, without a `+`.
  bool reorders = false;             ///< The implementation may round in an order of its own.
  bool peels = false;                ///< Remainders are never padded.
  bool isBuiltIn = false;
  bool isHelper = false; ///< It is another's load or reset, and is not matched by itself.
  const Declaration *reset = nullptr;

  std::vector<Operand> operands;
  /// The operand that a reduction starts from.
  std::optional<unsigned> accumulator;
  mlir::Type resultCarrier;
  /// The implementation's. A result in a memref is written to the argument `resultArgument`: the
  /// accumulator, or one more after the operands.
  mlir::FunctionType signature;
  std::optional<unsigned> resultArgument;

  Formula formula;
  std::vector<Input> inputs;
  std::string digest; ///< Of the meaning and the signature.

  mlir::Type resultType() const { return mlir::func::FuncOp(meaning).getResultTypes().front(); }
  /// Whether the argument of the meaning is a scalar that indices or conditions are computed from.
  bool isParameter(unsigned operand) const;
};

} // namespace lockstep::intrinsics
