// Runs a structured op a row of points at a time, with the results of the plain loop nest.
#pragma once

#include "semantics/interp/dialects/Dialects.h"
#include "semantics/interp/engine/Formula.h"
#include "semantics/interp/engine/Row.h"

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"

namespace lockstep::interp {

/// A loop is *free* if it is by itself an index of every output. Its iterations then write
/// different elements, so free loops can be reordered and run side by side as the lanes of a row.
/// The other loops keep their order, and with it each element's order of accumulation.
///
/// The innermost loop over rows is the *sweep*. What does not change along it, or from lane to
/// lane, is computed once.
class RowNest {
public:
  /// Null unless the maps are linear and the body is scalar arithmetic and reads of tensors.
  static std::unique_ptr<RowNest> decode(Decoder &d, mlir::linalg::LinalgOp op);

  /// Takes a view for each operand, with no buffer for a scalar. Gives false, having done nothing,
  /// if the operands overlap or an index is out of bounds.
  bool run(Frame &f, llvm::ArrayRef<const View *> views, llvm::ArrayRef<int64_t> trips);

private:
  /// One value of the body, in every lane.
  struct BodyRow : Row {
    // For the current run.
    bool isUniform = true; ///< The same in all lanes. Only the first is held, unless it is spread.
    bool isSteady = true;  ///< The same all through a sweep.
    bool isSpread = false;
  };
  struct Step {
    enum class Kind : uint8_t { Arithmetic, Index, Apply, Extract };
    Kind kind = Kind::Arithmetic;
    mlir::Operation *op = nullptr;
    unsigned result = 0;
    llvm::SmallVector<unsigned, 3> operands;
    Arithmetic arithmetic;
    /// For a multiply and add joined into one step: the same for a uniform first operand.
    std::optional<Arithmetic> repeating;
    bool repeats = false;
    Formula formula;
    Reg tensor;
    unsigned loop = 0;
  };
  /// An operand. Its row has the operand's number.
  struct Access {
    std::vector<Formula> indices;
    bool isRead = false;
    std::optional<unsigned> yielded; ///< The row that an output receives.

    // For the current run.
    const View *view = nullptr;
    Extents loopStrides, laneStrides; ///< In elements.
    int64_t start = 0;
    bool isContiguous = false;
    bool isHeld = false; ///< An output that stays in its row all through a sweep.
    int64_t at = 0, sweepBytes = 0;
    int64_t loadedAt = 0, loadedLanes = 0;

    bool isUniform() const {
      return !yielded && llvm::all_of(laneStrides, [](int64_t stride) { return stride == 0; });
    }
  };

  unsigned rowOf(Decoder &d, mlir::Value value);
  bool decodeStep(Decoder &d, mlir::Operation *op);
  void joinWithMultiply(Step &add);
  bool bind(llvm::ArrayRef<const View *> views, llvm::ArrayRef<int64_t> trips);
  void chooseLanes(llvm::ArrayRef<int64_t> trips);
  void chooseSweep(llvm::ArrayRef<int64_t> trips);
  void classifyRows();
  bool checkRaces(Machine &machine, llvm::ArrayRef<int64_t> trips) const;
  void sweep(Frame &f, int64_t length);
  bool runDirectly(int64_t count, bool isInPlace);
  void load(Access &access, BodyRow &row);
  void store(const Access &access, BodyRow &own, bool isLast, bool isInPlace);
  void runStep(Frame &f, const Step &step, uint8_t *destination);
  void runByLane(Frame &f, const Step &step, Row &result, int64_t count);

  std::vector<BodyRow> rows;
  llvm::DenseMap<mlir::Value, unsigned> rowNumbers;
  llvm::SmallVector<std::pair<unsigned, Reg>> uniforms; ///< Rows that repeat a register.
  std::vector<Step> steps;
  llvm::SmallVector<Access, 3> accesses;
  llvm::SmallVector<unsigned> freeLoops; ///< In the order of the first output's dimensions.
  bool lastStepIsOutput = false;
  int64_t opCount = 0;

  // For the current run. The loops that span a row are listed outermost first.
  llvm::SmallVector<unsigned, 6> laneLoops;
  Extents laneTrips, rowStrides, point;
  int64_t laneCount = 0;
  std::optional<unsigned> sweepLoop;
  int64_t sweepLength = 1, sweepIndex = 0;
};

} // namespace lockstep::interp
