// What the TOSA dialect's files share. Each op is the specification's pseudocode, on whole arrays.
#pragma once

#include "semantics/interp/dialects/Dialects.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

namespace lockstep::interp {

/// A view with the type of its elements. Unlike a tensor's, its strides may be anything.
struct Array : View {
  mlir::Type element;

  bool isFloat() const { return llvm::isa<mlir::FloatType>(element); }
  Array permuted(llvm::ArrayRef<int32_t> order) const;
  /// `count` elements along `axis`, from `first` on.
  Array part(size_t axis, int64_t first, int64_t count = 1) const;
  /// Of a row-major array.
  Array reshaped(llvm::ArrayRef<int64_t> shape) const;
};

/// Computes with arrays during one run of one op. Operands broadcast as NumPy's do. Once the run
/// has failed, every function gives an array that must not be read.
class Algebra {
public:
  using Operands = llvm::SmallDenseMap<mlir::Value, Reg, 8>;

  Algebra(Frame &f, const Operands &operands, Mark poison)
      : f(f), operands(operands), poison(poison) {}

  Array operator[](mlir::Value operand) const;
  /// The extents that a `tosa.const_shape` holds.
  Extents shape(mlir::Value operand) const;
  mlir::Type integer(unsigned bits) const;

  bool failed() const { return f.machine.failed(); }
  /// Fails the run unless `holds`. False if the run has failed.
  bool require(bool holds, const llvm::Twine &message) const;

  Array zeros(llvm::ArrayRef<int64_t> sizes, mlir::Type element) const;
  Array constant(mlir::Attribute value, mlir::Type element) const;
  Array number(int64_t value, mlir::Type element) const;
  /// One of i64 for each element of `values`.
  Array list(llvm::ArrayRef<int64_t> values) const;
  /// The elements of an array of integers, which must be defined.
  std::vector<int64_t> indices(const Array &x) const;

  Array rowMajor(const Array &x) const;
  Array broadcast(Array x, llvm::ArrayRef<int64_t> sizes) const;
  void copy(const Array &to, const Array &from) const { copyView(f, to, from); }
  /// The slices of `x` along `axis` that `positions` name.
  Array take(const Array &x, size_t axis, llvm::ArrayRef<int64_t> positions) const;

  /// `name` is as `Arithmetic::find` takes it.
  Array compute(llvm::StringRef name, mlir::Type result, llvm::ArrayRef<Array> from,
                unsigned outcomes = 0) const;
  /// The result has the type of the last operand.
  Array compute(llvm::StringRef name, llvm::ArrayRef<Array> from) const;
  Array add(const Array &x, const Array &y) const;
  Array subtract(const Array &x, const Array &y) const;
  Array multiply(const Array &x, const Array &y) const;
  /// Whether `x` stands to `y` in one of the `outcomes`.
  Array compare(const Array &x, unsigned outcomes, const Array &y) const;
  Array select(const Array &condition, const Array &x, const Array &y) const;
  /// Extends, truncates or rounds. It does not take floats to integers.
  Array convert(const Array &x, mlir::Type element, bool isUnsigned = false) const;
  /// From a wider integer, saturating.
  Array clip(const Array &x, mlir::Type element, bool isUnsigned = false) const;
  /// `x`, but undefined where `condition` does not hold. The specification says "unpredictable".
  Array onlyIf(const Array &condition, const Array &x) const;

  /// The specification's `apply_scale_32`, without its conditions. It gives i64.
  Array scale(const Array &value, const Array &multiplier, const Array &shift,
              bool roundsTwice) const;

  Frame &f;

private:
  const Operands &operands;
  Mark poison;
};

inline mlir::Type resultElement(mlir::Operation *op) {
  return storageOf(mlir::getElementTypeOrSelf(op->getResult(0)));
}

/// The operation that picks the greater or the lesser of two elements.
llvm::StringRef extremumName(mlir::Type element, bool greatest, mlir::tosa::NanPropagationMode nan);

/// Makes the op called `name` mean what `rule` computes at each run.
void addTosaRule(OpTable &table, llvm::StringRef name,
                 std::function<Array(const Algebra &, mlir::Operation *)> rule);

/// Takes each rule's op from its second parameter.
template <typename... Ops>
void addTosaRules(OpTable &table, Array (*...rules)(const Algebra &, Ops)) {
  (addTosaRule(table, Ops::getOperationName(),
               [rules](const Algebra &a, mlir::Operation *op) { return rules(a, Ops(op)); }),
   ...);
}

void addTosaElementwiseOps(OpTable &table);
void addTosaMovementOps(OpTable &table);
void addTosaReductionOps(OpTable &table);

} // namespace lockstep::interp
